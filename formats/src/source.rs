//! Where a trace's bytes come from. Not a mapping, which faults when the file shrinks.

use std::{fs::File, io, os::unix::fs::FileExt};

pub trait Source: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    fn fill(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;

    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.fill(offset, &mut bytes).map(|()| bytes)
    }
}

impl Source for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn fill(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(bytes, offset)
    }
}

impl Source for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn fill(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(&mut self.get(offset as usize..).unwrap_or_default(), bytes)
    }
}
