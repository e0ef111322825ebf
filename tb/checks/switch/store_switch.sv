// A store-and-forward crossbar with credit flow control. A flit is {payload, body, port, last}:
// body, the flits after the first, and port, the output, count in a packet's first flit only.
//
// An idle output looks at one input a cycle, and connects to it if a whole packet waits there and
// the credits cover it. So packets have a bubble between them. All outputs are registers.
module store_switch #(
  parameter  int Ports       = 4,
  parameter  int Slots       = 8,
  parameter  int PayloadBits = 32,
  localparam int PortBits    = Ports > 1 ? $clog2(Ports) : 1,
  localparam int FlitBits    = PayloadBits + 4 + PortBits + 1
) (
  input  logic                clk,
  input  logic                rst_n,
  input  logic [Ports-1:0]    rx_valid,
  input  logic [FlitBits-1:0] rx_flit  [Ports],
  output logic [Ports-1:0]    rx_credit,
  output logic [Ports-1:0]    tx_valid,
  output logic [FlitBits-1:0] tx_flit  [Ports],
  input  logic [Ports-1:0]    tx_credit
);

  logic [FlitBits-1:0] front[Ports];
  logic [Ports-1:0] offered, pop, connected;
  logic [Ports-1:0][PortBits-1:0] source;

  for (genvar i = 0; i < Ports; i++) begin : g_input
    store_queue #(.Slots(Slots), .FlitBits(FlitBits)) u_queue (
      .clk,
      .rst_n,
      .push     (rx_valid[i]),
      .push_flit(rx_flit[i]),
      .pop      (pop[i]),
      .offered  (offered[i]),
      .flit     (front[i])
    );
  end

  always_comb begin
    pop = '0;
    for (int o = 0; o < Ports; o++) if (connected[o]) pop[source[o]] = 1'b1;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) {rx_credit, tx_valid} <= '0;
    else {rx_credit, tx_valid} <= {pop, connected};
  end

  for (genvar o = 0; o < Ports; o++) begin : g_output
    logic [PortBits-1:0] turn, port;
    logic [3:0] body;
    logic busy, last, wanted;
    int credits;

    assign {body, port, last} = front[turn][4+PortBits:0];
    assign wanted = offered[turn] && !pop[turn] && port == PortBits'(o);
    assign {connected[o], source[o]} = {busy, turn};

    always_ff @(posedge clk) tx_flit[o] <= front[turn];

    always_ff @(posedge clk or negedge rst_n) begin
      if (!rst_n) begin
        {busy, turn} <= '0;
        credits      <= Slots;
      end else begin
        credits <= credits + int'(tx_credit[o]) - int'(busy);
        busy    <= busy ? !last : wanted && credits > int'(body);
        // A packet that lacks credits keeps its turn, or shorter ones would starve it.
        if (busy ? last : !wanted) turn <= int'(turn) == Ports - 1 ? '0 : turn + 1'b1;
      end
    end
  end

endmodule
