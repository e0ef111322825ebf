// Grants the requester that has been passed over most often, and of equals the highest.
// The grant is combinational, and waits for ready_i.
module oldest_first_arbiter #(
  parameter int N = 4
) (
  input  logic         clk_i,
  input  logic         rst_i,
  input  logic [N-1:0] req_i,
  input  logic         ready_i,
  output logic [N-1:0] gnt_o
);

  typedef logic [$clog2(N + 1)-1:0] age_t;

  age_t [N-1:0] age_q;
  age_t oldest;

  always_comb begin
    gnt_o  = '0;
    oldest = '0;
    for (int i = 0; i < N; i++) begin
      if (ready_i && req_i[i] && age_q[i] >= oldest) begin
        gnt_o  = N'(1) << i;
        oldest = age_q[i];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < N; i++) begin
      if (rst_i || !req_i[i] || gnt_o[i]) age_q[i] <= '0;
      else if (ready_i) age_q[i] <= age_q[i] + 1'b1;
    end
  end

endmodule
