// Round-robin arbiter with a binary pointer. The grant is active low, and comes one cycle after the
// request. stall keeps the pointer where it is, and test_mode keeps it at client 0.
module late_arbiter #(
  parameter int Clients = 4
) (
  input  logic               clk,
  input  logic               rst_n,
  input  logic               test_mode,
  input  logic               stall,
  input  logic [Clients-1:0] request,
  output logic [Clients-1:0] grant_n
);

  typedef logic [(Clients > 1 ? $clog2(Clients) : 1)-1:0] client_t;

  client_t pointer, winner;

  always_comb begin
    winner = pointer;
    for (int step = Clients - 1; step >= 0; step--) begin
      automatic client_t client = client_t'((int'(pointer) + step) % Clients);
      if (request[client]) winner = client;
    end
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      pointer <= '0;
      grant_n <= '1;
    end else begin
      grant_n <= ~(request & (Clients'(1) << winner));
      if (test_mode) pointer <= '0;
      else if (|request && !stall) pointer <= int'(winner) == Clients - 1 ? '0 : winner + 1'b1;
    end
  end

endmodule
