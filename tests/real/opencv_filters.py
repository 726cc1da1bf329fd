"""Filters an image through OpenCV, which finds OpenCL with dlopen and dlsym."""

import hashlib

import cv2
import numpy as np

assert cv2.ocl.haveOpenCL(), "OpenCV found no OpenCL platform"
cv2.ocl.setUseOpenCL(True)

image = cv2.UMat(np.random.default_rng(1).integers(0, 256, (64, 64, 3), dtype=np.uint8))
digest = hashlib.sha256()
for level in range(200):
    gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    _, mask = cv2.threshold(gray, level, 255, cv2.THRESH_BINARY)
    digest.update(cv2.flip(mask, 1).get().tobytes())
cv2.ocl.finish()
print(cv2.ocl.Device.getDefault().name(), digest.hexdigest())
