// The choices and widths that all blocks share.
package fl_pkg;

  typedef enum int {
    RoundRobin,
    Matrix
  } arbiter_e;

  typedef enum int {
    Separable,
    Islip,
    Wavefront
  } allocator_e;

  typedef enum int {
    OneQueue,
    Dbbm,
    Exchange
  } queuing_e;

  typedef enum int {
    PerDestination,
    Fifo
  } source_order_e;

  // The flits of a packet after its head: a packet has 1 to 16 flits.
  typedef logic [3:0] body_t;

  // Bits that hold an index below `count`; at least one.
  function automatic int index_width(int count);
    return count > 1 ? $clog2(count) : 1;
  endfunction

  // Bits that hold every value from 0 to `limit`.
  function automatic int count_width(int limit);
    return index_width(limit + 1);
  endfunction

  // An address is one digit field a stage, the leaf stage's lowest.
  function automatic int address_width(int radix, int stages);
    return stages * index_width(radix);
  endfunction

  // A header is {user, source, destination, body}.
  function automatic int header_width(int radix, int stages, int user_width);
    return user_width + 2 * address_width(radix, stages) + $bits(body_t);
  endfunction

endpackage
