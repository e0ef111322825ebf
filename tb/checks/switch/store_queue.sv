// One input of the store-and-forward switch. The oldest flit is offered once the last flit of its
// packet is in. A flit's lowest bit marks a last flit.
module store_queue #(
  parameter int Slots    = 8,
  parameter int FlitBits = 32
) (
  input  logic                clk,
  input  logic                rst_n,
  input  logic                push,
  input  logic [FlitBits-1:0] push_flit,
  input  logic                pop,
  output logic                offered,
  output logic [FlitBits-1:0] flit
);

  typedef logic [(Slots > 1 ? $clog2(Slots) : 1)-1:0] slot_t;

  logic [FlitBits-1:0] flits[Slots];
  slot_t oldest, vacant;
  int whole_packets;

  function automatic slot_t after(slot_t slot);
    return int'(slot) == Slots - 1 ? '0 : slot + 1'b1;
  endfunction

  assign flit    = flits[oldest];
  assign offered = whole_packets != 0;

  always_ff @(posedge clk) begin
    if (push) flits[vacant] <= push_flit;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      oldest        <= '0;
      vacant        <= '0;
      whole_packets <= 0;
    end else begin
      if (push) vacant <= after(vacant);
      if (pop) oldest <= after(oldest);
      whole_packets <= whole_packets + int'(push && push_flit[0]) - int'(pop && flit[0]);
    end
  end

endmodule
