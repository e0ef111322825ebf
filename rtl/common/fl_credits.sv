// The credits for all lanes of the input buffer at the far end of a link.
//
// Each lane owns ReserveFlits. A lane that has spent those borrows from the PoolFlits of a shared
// buffer, and returns that first. take_i spends a credit of one lane at most, and give_i returns
// one; both show in used_o in the next cycle. After this cycle's take, room_o says that a packet
// fits in the lane's reserve or in the pool, and scarce_o that two would fit in neither. The user
// never takes a credit that is not there, nor gives one that was not taken.
//
// Under PFC nothing is counted. give_i pauses a lane or resumes it, by turns and from the next
// cycle, and a lane has room unless it is paused. See fl_pfc.
module fl_credits #(
  // Lanes (virtual channels).
  parameter int Lanes = 2,
  // Credits or pauses on a link: an fl_pkg::flow_control_e.
  parameter int FlowControl = fl_pkg::DefaultNet.flow_control,
  // Whether the lanes share flits: an fl_pkg::buffer_e.
  parameter int Buffer = fl_pkg::Shared,
  // Flits that each lane owns.
  parameter int ReserveFlits = 8,
  // Flits that the lanes of a shared buffer may borrow.
  parameter int PoolFlits = Buffer == fl_pkg::Shared ? 16 : 0,
  // Flits of the longest packet.
  parameter int PacketFlits = fl_pkg::default_packet_flits(ReserveFlits),

  localparam int LaneWidth = fl_pkg::index_width(Lanes),
  localparam int UsedWidth = fl_pkg::count_width(ReserveFlits + PoolFlits)
) (
  input  logic                            clk_i,
  input  logic                            rst_i,
  input  logic [Lanes-1:0]                take_i,
  input  logic                            give_i,
  input  logic [LaneWidth-1:0]            give_lane_i,
  output logic [Lanes-1:0]                room_o,
  output logic [Lanes-1:0]                scarce_o,
  output logic [Lanes-1:0][UsedWidth-1:0] used_o
);

  if (PacketFlits < 1 || PacketFlits > ReserveFlits) begin : g_bad_packet
    $fatal(1, "PacketFlits must be 1 to ReserveFlits: every lane can always hold a packet");
  end
  if (PoolFlits != 0 && Buffer != fl_pkg::Shared) begin : g_bad_pool
    $fatal(1, "only a shared buffer has PoolFlits");
  end

  logic [Lanes-1:0] give;
  assign give = give_i ? Lanes'(1) << give_lane_i : '0;

  if (FlowControl == fl_pkg::Pfc) begin : g_pfc
    logic [Lanes-1:0] paused_q;
    always_ff @(posedge clk_i) paused_q <= rst_i ? '0 : paused_q ^ give;
    assign {room_o, scarce_o} = {~paused_q, paused_q};
    assign used_o = '0;

    always_ff @(posedge clk_i) if (!rst_i) sender_resumes_C: cover (|(paused_q & give));
  end else if (Buffer == fl_pkg::Partitioned) begin : g_partitioned
    logic [Lanes-1:0][UsedWidth-1:0] count;
    logic [Lanes-1:0] two_fit;
    assign scarce_o = ~two_fit;

    for (genvar l = 0; l < Lanes; l++) begin : g_lane
      fl_credit_counter #(.Capacity(ReserveFlits), .Need(PacketFlits)) u_counter (
        .clk_i, .rst_i, .take_i(take_i[l]), .give_i(give[l]), .room_o(room_o[l]), .count_o(count[l])
      );
      assign used_o[l] = UsedWidth'(ReserveFlits) - count[l];
    end

    fl_credit_level #(.N(Lanes), .Full(ReserveFlits), .Level(2 * PacketFlits)) u_two (
      .clk_i, .rst_i, .count_i(count), .take_i, .give_i(give), .reached_o(two_fit)
    );
  end else if (Buffer == fl_pkg::Shared) begin : g_shared
    localparam int Most = ReserveFlits + PoolFlits;
    typedef logic [fl_pkg::count_width(PoolFlits)-1:0] pool_t;

    logic [Lanes-1:0][UsedWidth-1:0] left_q;  // if no other lane had borrowed
    pool_t pool_q;

    // By packets: whether that many fit in each lane's reserve, and in the pool.
    logic [2:0][Lanes-1:0] in_reserve;
    logic [2:1] in_pool;
    logic borrows, returns;
    assign borrows  = |(take_i & ~in_reserve[0]);
    assign returns  = |(give & ~in_reserve[0]);
    assign room_o   = in_pool[1] ? '1 : in_reserve[1];
    assign scarce_o = in_pool[2] ? '0 : ~in_reserve[2];

    for (genvar n = 0; n <= 2; n++) begin : g_reserve
      fl_credit_level #(.N(Lanes), .Full(Most), .Level(PoolFlits + n * PacketFlits)) u_level (
        .clk_i, .rst_i, .count_i(left_q), .take_i, .give_i(give), .reached_o(in_reserve[n])
      );
    end
    for (genvar n = 1; n <= 2; n++) begin : g_pool
      fl_credit_level #(.Full(PoolFlits), .Level(n * PacketFlits)) u_level (
        .clk_i, .rst_i, .count_i(pool_q), .take_i(borrows), .give_i(returns), .reached_o(in_pool[n])
      );
    end

    always_comb for (int l = 0; l < Lanes; l++) used_o[l] = UsedWidth'(Most) - left_q[l];

    always_ff @(posedge clk_i) begin
      for (int l = 0; l < Lanes; l++) begin
        if (rst_i) left_q[l] <= UsedWidth'(Most);
        else if (take_i[l] != give[l]) left_q[l] <= left_q[l] + (give[l] ? UsedWidth'(1) : '1);
      end
      if (rst_i) pool_q <= pool_t'(PoolFlits);
      else if (borrows != returns) pool_q <= borrows ? pool_q - 1'b1 : pool_q + 1'b1;
    end

    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        no_overdraft_M: assume (!borrows || pool_q != '0);
        no_surplus_M: assume (!give_i || used_o[give_lane_i] != '0);
        lane_runs_out_C: cover (room_o != '1);
      end
    end

    if (PoolFlits > 0) begin : g_covers
      always_ff @(posedge clk_i) if (!rst_i) borrows_and_repays_C: cover (borrows && returns);
    end
  end else begin : g_bad_buffer
    $fatal(1, "Buffer must be an fl_pkg::buffer_e");
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      one_lane_takes_M: assume ((take_i & (take_i - 1'b1)) == '0);
      lane_exists_M: assume (give_i == |give);
    end
  end

endmodule
