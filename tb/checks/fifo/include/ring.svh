`ifndef RING_SVH
`define RING_SVH

`define RING_INDEX_BITS(count) ((count) > 1 ? $clog2(count) : 1)

`endif
