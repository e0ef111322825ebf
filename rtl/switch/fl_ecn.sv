// Random marking at one output, by the flits that wait behind a packet as it leaves.
//
// A packet is never marked at MinFlits or fewer, and always above MaxFlits. Between them the chance
// rises evenly to Chance / 65536. mark_o is combinational. seed_i is a strap.
module fl_ecn #(
  parameter int MinFlits   = 4,
  parameter int MaxFlits   = 32,
  parameter int Chance     = 16384,
  parameter int CountWidth = 10
) (
  input  logic                  clk_i,
  input  logic                  rst_i,
  input  logic [30:0]           seed_i,
  input  logic                  leaves_i,
  input  logic [CountWidth-1:0] queued_i,
  output logic                  mark_o
);

  if (MinFlits < 0 || MaxFlits < MinFlits || Chance < 0 || Chance > 65536) begin : g_bad_marking
    $fatal(1, "EcnMinFlits must be 0 to EcnMaxFlits, and EcnChance 0 to 65536");
  end

  // The chance for each flit, with 24 fractional bits.
  localparam int Span = MaxFlits > MinFlits ? MaxFlits - MinFlits : 1;
  localparam int Slope = (Chance * 256 + Span / 2) / Span;

  logic is_certain, draws, is_drawn;
  logic [23:0] dice;
  logic [7:0] unused;
  assign is_certain = leaves_i && int'(queued_i) > MaxFlits;
  assign draws      = leaves_i && int'(queued_i) > MinFlits && !is_certain;
  assign is_drawn   = draws && (int'(queued_i) - MinFlits) * Slope > int'(dice);
  assign mark_o     = is_certain || is_drawn;

  fl_generator u_dice (.clk_i, .rst_i, .seed_i, .next_i(draws), .value_o({dice, unused}));

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      marks_by_chance_C: cover (is_drawn);
      marks_for_certain_C: cover (is_certain);
    end
  end

endmodule
