// The credits for all lanes of the input buffer at the far end of a link.
//
// Each lane owns ReserveFlits. A lane that has spent those borrows from the PoolFlits of a shared
// buffer, and repays that first. take_i spends a credit and give_i returns one; both show in
// used_o in the next cycle. After this cycle's take, room_o says that a packet fits in the lane's
// reserve or in the pool, and scarce_o that two would fit in neither. The user never takes a credit
// that is not there, nor gives one that was not taken.
//
// Under PFC nothing is counted. give_i pauses a lane or resumes it, by turns and from the next
// cycle, and a lane has room unless it is paused. See fl_pfc.
module fl_credits #(
  parameter  int Lanes        = 2,
  parameter  int FlowControl  = fl_pkg::Credit,
  parameter  int Buffer       = fl_pkg::Shared,
  parameter  int ReserveFlits = 8,
  parameter  int PoolFlits    = Buffer == fl_pkg::Shared ? 16 : 0,
  parameter  int PacketFlits  = ReserveFlits < 4 ? ReserveFlits : 4,
  localparam int LaneWidth    = fl_pkg::index_width(Lanes),
  localparam int UsedWidth    = fl_pkg::count_width(ReserveFlits + PoolFlits)
) (
  input  logic                            clk_i,
  input  logic                            rst_i,
  input  logic                            take_i,
  input  logic [LaneWidth-1:0]            take_lane_i,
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

  logic [Lanes-1:0] take, give;
  assign take = take_i ? Lanes'(1) << take_lane_i : '0;
  assign give = give_i ? Lanes'(1) << give_lane_i : '0;

  if (FlowControl == fl_pkg::Pfc) begin : g_pfc
    logic [Lanes-1:0] paused_q;
    always_ff @(posedge clk_i) paused_q <= rst_i ? '0 : paused_q ^ give;
    assign {room_o, scarce_o} = {~paused_q, paused_q};
    assign used_o = '0;
  end else if (Buffer == fl_pkg::Partitioned) begin : g_partitioned
    for (genvar l = 0; l < Lanes; l++) begin : g_lane
      logic [UsedWidth-1:0] count;
      fl_credit_counter #(.Capacity(ReserveFlits), .Need(PacketFlits)) u_counter (
        .clk_i, .rst_i, .take_i(take[l]), .give_i(give[l]), .room_o(room_o[l]), .count_o(count)
      );
      assign scarce_o[l] = int'(count) < 2 * PacketFlits + int'(take[l]);
      assign used_o[l]   = UsedWidth'(ReserveFlits) - count;
    end
  end else if (Buffer == fl_pkg::Shared) begin : g_shared
    typedef logic [fl_pkg::count_width(PoolFlits)-1:0] pool_t;

    logic [Lanes-1:0][UsedWidth-1:0] used_q;
    pool_t pool_q, pool;
    logic [UsedWidth-1:0] taker_used, giver_used;
    logic borrows, repays;

    assign used_o     = used_q;
    assign taker_used = used_q[take_lane_i];
    assign giver_used = used_q[give_lane_i];
    assign borrows    = take_i && int'(taker_used) >= ReserveFlits;
    assign repays     = give_i && int'(giver_used) + int'(|(take & give)) > ReserveFlits;
    assign pool       = pool_q - pool_t'(borrows);

    always_comb begin
      for (int l = 0; l < Lanes; l++) begin
        room_o[l] = int'(used_q[l]) + int'(take[l]) <= ReserveFlits - PacketFlits
            || int'(pool) >= PacketFlits;
        scarce_o[l] = int'(used_q[l]) + int'(take[l]) > ReserveFlits - 2 * PacketFlits
            && int'(pool) < 2 * PacketFlits;
      end
    end

    always_ff @(posedge clk_i) begin
      if (rst_i) begin
        used_q <= '0;
        pool_q <= pool_t'(PoolFlits);
      end else begin
        if (take_i && take != give) used_q[take_lane_i] <= taker_used + 1'b1;
        if (give_i && take != give) used_q[give_lane_i] <= giver_used - 1'b1;
        pool_q <= pool + pool_t'(repays);
      end
    end

    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        no_overdraft_M: assume (!borrows || pool_q != '0);
        no_surplus_M: assume (!give_i || giver_used != '0);
      end
    end

    if (PoolFlits > 0) begin : g_covers
      always_ff @(posedge clk_i) if (!rst_i) borrows_and_repays_C: cover (borrows && repays);
    end
  end else begin : g_bad_buffer
    $fatal(1, "Buffer must be an fl_pkg::buffer_e");
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) lanes_exist_M: assume (take_i == |take && give_i == |give);
  end

endmodule
