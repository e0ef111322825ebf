// What an isolating input decides about the heads of its cold queue and of its lines.
//
// Queue 0 is the cold one, and queue j + 1 that of line j. In each cycle, from registers alone:
//
//   Move      One of the heads that match a longer line goes to the shortest such line, in turn.
//   Allocate  Any other head that its output stops by a longer mask asks for a copy of that line.
//             Failing that, the cold head asks for root_mask_i once Detect packets are cold.
//   Ask       A head with no move to make may ask for its output, unless that stops it.
//
// Other inputs could take every gap between two stops, so a head that has missed Patience gaps
// ignores them. arrives_i adds a cold packet, and start_i names a head that leaves. notice_o is for
// the fl_stop_table of the sender, and zero when there is none.
module fl_set_aside #(
  parameter  int Lines       = 4,
  parameter  int KeyWidth    = 6,
  parameter  int ExcludeHome = 1,
  parameter  int Packets     = 64,
  parameter  int Detect      = 8,
  parameter  int Xoff        = 6,
  parameter  int Xon         = 3,
  parameter  int Hold        = 8,
  localparam int NoticeWidth = fl_pkg::notice_width(Lines, KeyWidth)
) (
  input  logic                         clk_i,
  input  logic                         rst_i,
  input  logic [KeyWidth-1:0]          home_i,

  input  logic                         arrives_i,
  input  logic [Lines:0]               waiting_i,
  input  logic [Lines:0][KeyWidth-1:0] key_i,
  input  logic [Lines:0][KeyWidth-1:0] stop_mask_i,  // from fl_stop_lookup
  input  logic [KeyWidth-1:0]          root_mask_i,  // of the cold head's output

  output logic [Lines:0]               may_ask_o,
  input  logic [Lines:0]               start_i,
  output logic [Lines:0]               move_from_o,
  output logic [Lines-1:0]             move_to_o,
  output logic [NoticeWidth-1:0]       notice_o
);

  if (Detect < 1 || Detect > Packets) begin : g_bad_detect
    $fatal(1, "DetectPackets must be from 1 to the flits of the buffer");
  end

  localparam int Patience = 7;

  typedef logic [KeyWidth-1:0] key_t;
  typedef logic [Lines-1:0] lines_t;
  typedef logic [fl_pkg::count_width(Packets)-1:0] count_t;
  typedef logic [fl_pkg::count_width(2 * Patience)-1:0] changes_t;

  count_t cold_q;
  changes_t [Lines:0] changes_q;  // between go and stop, since the head became one

  lines_t [Lines:0] from, next, unused_match;
  lines_t valid, allocated, released, unused_stop;
  key_t [Lines-1:0] mask;
  count_t [Lines-1:0] count;
  logic [Lines:0] must_move, stopped, copies, out_of_patience;
  logic detects, is_new, refused, unused_notifies;
  key_t alloc_value, alloc_mask;

  for (genvar q = 0; q <= Lines; q++) begin : g_queue
    key_t own_mask;
    if (q == 0) begin : g_cold
      assign {from[q], own_mask} = '0;
    end else begin : g_line
      assign {from[q], own_mask} = {lines_t'(1) << q - 1, mask[q-1]};
      always_ff @(posedge clk_i) begin
        if (!rst_i) line_counts_its_queue_A: assert (waiting_i[q] == (count[q-1] != '0));
      end
    end

    assign must_move[q]       = |next[q];
    assign stopped[q]         = waiting_i[q] && stop_mask_i[q][0];
    assign copies[q]          = stopped[q] && !must_move[q] && |(stop_mask_i[q] & ~own_mask);
    assign out_of_patience[q] = changes_q[q] == changes_t'(2 * Patience);
    assign may_ask_o[q] = waiting_i[q] && !must_move[q] && (!stopped[q] || out_of_patience[q]);

    always_ff @(posedge clk_i) begin
      if (rst_i || start_i[q] || move_from_o[q]) changes_q[q] <= '0;
      else if (stopped[q] != changes_q[q][0] && !out_of_patience[q]) begin
        changes_q[q] <= changes_q[q] + 1'b1;
      end
    end
  end

  logic [fl_pkg::index_width(Lines + 1)-1:0] unused_last;
  fl_index_arbiter #(.N(Lines + 1)) u_mover (
    .clk_i, .rst_i, .req_i(must_move), .advance_i(1'b1), .gnt_o(move_from_o), .last_o(unused_last)
  );

  assign detects = cold_q >= count_t'(Detect) && !must_move[0];
  always_comb begin
    {alloc_value, alloc_mask} = {key_i[0], root_mask_i};
    move_to_o = '0;
    for (int q = Lines; q >= 0; q--) begin
      if (copies[q]) {alloc_value, alloc_mask} = {key_i[q], stop_mask_i[q]};
      if (move_from_o[q]) move_to_o |= next[q];
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) cold_q <= '0;
    else cold_q <= cold_q + count_t'(arrives_i) - count_t'(start_i[0] || move_from_o[0]);
  end

  fl_recn_cam #(
    .Lines   (Lines),
    .KeyWidth(KeyWidth),
    .Lookups (Lines + 1),
    .Packets (Packets),
    .Xoff    (Xoff),
    .Xon     (Xon),
    .Hold    (Hold)
  ) u_cam (
    .clk_i,
    .rst_i,
    .exclude_home_i (ExcludeHome != 0),
    .home_i,
    .lookup_i       (waiting_i),
    .lookup_key_i   (key_i),
    .lookup_from_i  (from),
    .lookup_match_o (unused_match),
    .lookup_next_o  (next),
    .alloc_i        (detects || |copies),
    .alloc_value_i  (alloc_value),
    .alloc_mask_i   (alloc_mask),
    .alloc_line_o   (allocated),
    .alloc_new_o    (is_new),
    .alloc_refused_o(refused),
    .move_i         (|must_move),
    .move_from_i    (move_from_o[Lines:1]),
    .move_to_i      (move_to_o),
    .leave_i        (start_i[Lines:1]),
    .notify_valid_o (unused_notifies),
    .notify_ready_i (1'b1),
    .notify_line_o  (notice_o[NoticeWidth-1:2*KeyWidth+1]),
    .notify_stop_o  (notice_o[2*KeyWidth]),
    .notify_value_o (notice_o[KeyWidth+:KeyWidth]),
    .notify_mask_o  (notice_o[0+:KeyWidth]),
    .valid_o        (valid),
    .stop_o         (unused_stop),
    .release_o      (released),
    .mask_o         (mask),
    .count_o        (count)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      starts_only_if_it_may_M: assume ((start_i & ~may_ask_o) == '0);
      cold_count_is_exact_A: assert (waiting_i[0] == (cold_q != '0));
      asks_only_for_new_lines_A: assert ((allocated & valid) == '0);
      root_is_detected_C: cover (is_new && copies == '0);
      tree_grows_C: cover (is_new && |copies);
      tree_clears_C: cover (|released && valid == released);
      full_cam_refuses_C: cover (refused);
      allocates_for_a_granted_head_C: cover (is_new && copies == '0 && start_i[0]);
      stop_is_ignored_C: cover (|(start_i & stopped));
    end
  end

  if (Lines > 1 && KeyWidth > 1) begin : g_nesting_cover
    always_ff @(posedge clk_i) if (!rst_i) trees_nest_C: cover (|move_from_o[Lines:1]);
  end

endmodule
