// DBBM: a packet's queue is its destination's node number modulo Queues. Combinational.
//
// Each digit of the address adds a constant weight, so the node number itself is never formed.
module fl_queue_map #(
  parameter  int Radix        = 4,
  parameter  int Stages       = 3,
  parameter  int Queues       = 4,
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages),
  localparam int QueueWidth   = fl_pkg::index_width(Queues)
) (
  input  logic [AddressWidth-1:0] destination_i,
  output logic [QueueWidth-1:0]   queue_o
);

  localparam int DigitWidth = fl_pkg::index_width(Radix);
  typedef logic [fl_pkg::count_width(Stages * Radix * Queues)-1:0] sum_t;

  sum_t sum;
  always_comb begin
    sum = '0;
    for (int s = 0; s < Stages; s++) begin
      sum += sum_t'(destination_i[s*DigitWidth+:DigitWidth]) * sum_t'(Radix ** s % Queues);
    end
  end
  assign queue_o = QueueWidth'(sum % sum_t'(Queues));

endmodule
