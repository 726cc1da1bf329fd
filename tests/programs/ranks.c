// Each rank in turn fills a buffer, reads it back, and calls with its rank as the label.
#include "pocl.h"
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, read;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    open_device();
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof rank, &rank, NULL);
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank) {
            CHECK(!clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof read, &read, 0, NULL, NULL));
            tick(read);
            // Longer than the clocks of two traces can differ.
            usleep(5000);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
