// Paths start from this file's folder.
+incdir+include
+define+RING_ASSERTIONS
ring_pointer.sv
ring_fifo.sv
