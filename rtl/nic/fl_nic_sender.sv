// The sending half of the NIC. See fl_nic for the contract of the host and the link.
//
// A flow sends whenever its lane has credit and held_i does not name its entry. sends_o names the
// entry whose packet starts, a cycle before its head is fetched, and the transport answers in the
// same cycle with its bits for the header. A packet that it sends again takes nothing from the
// table.
//
// A control packet has one flit and is not fetched. That of an asking entry is a request, and that
// of control_*_i a reply. Each takes the first lane of its class. A reply goes ahead of all flows,
// unless it follows another control packet.
module fl_nic_sender #(
  parameter  int Radix        = 4,
  parameter  int UpPorts      = 4,
  parameter  int Stages       = 3,
  parameter  int TopRadix     = Radix,
  parameter  int Routing      = fl_pkg::DModK,
  parameter  int Queuing      = fl_pkg::OneQueue,
  parameter  int Transport    = fl_pkg::Plain,
  parameter  int FlowControl  = fl_pkg::Credit,
  parameter  int Classes      = 1,
  parameter  int Queues       = 1,
  parameter  int Buffer       = fl_pkg::Partitioned,
  parameter  int ReserveFlits = 64,
  parameter  int SharedFlits  = 0,
  parameter  int PacketFlits  = 4,
  parameter  int Entries      = 16,
  parameter  int SourceOrder  = fl_pkg::PerDestination,
  parameter  int Ageing       = 1,
  parameter  int SizeWidth    = 32,
  parameter  int UserWidth    = 16,
  parameter  int DataWidth    = 32,
  localparam int Lanes        = Classes * Queues,
  localparam int ClassWidth   = fl_pkg::index_width(Classes),
  localparam int LaneWidth    = fl_pkg::index_width(Lanes),
  localparam int EntryWidth   = fl_pkg::index_width(Entries),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages, TopRadix),
  localparam int HostWidth    = fl_pkg::header_width(AddressWidth, UserWidth),
  localparam int TagWidth     = Transport == fl_pkg::Plain ? 1 : fl_pkg::tag_width(Transport),
  localparam int HeaderWidth  =
      HostWidth + fl_pkg::extension_width(Queuing, Transport, Radix + UpPorts, Stages)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  logic [AddressWidth-1:0] address_i,
  input  fl_pkg::salt_t           salt_i,

  input  logic                    post_valid_i,
  output logic                    post_ready_o,
  output logic [EntryWidth-1:0]   post_entry_o,
  input  logic [AddressWidth-1:0] post_destination_i,
  input  logic [ClassWidth-1:0]   post_class_i,
  input  logic [SizeWidth-1:0]    post_flits_i,
  output logic [Entries-1:0]      live_o,

  output logic                    fetch_valid_o,
  output logic                    fetch_head_o,
  output logic [EntryWidth-1:0]   fetch_entry_o,
  output fl_pkg::body_t           fetch_body_o,
  output logic [TagWidth-1:0]     fetch_tag_o,
  input  logic [UserWidth-1:0]    fetch_user_i,
  input  logic [DataWidth-1:0]    fetch_data_i,

  input  logic [Entries-1:0]      kept_i,
  input  logic [Entries-1:0]      held_i,
  input  logic [Entries-1:0]      asking_i,
  input  logic [Entries-1:0]      speculating_i,

  output logic [Entries-1:0]      sends_o,
  output logic [EntryWidth-1:0]   send_entry_o,
  output logic [SizeWidth-1:0]    send_left_o,  // of a request, a cycle later
  output logic                    send_last_o,
  output fl_pkg::body_t           send_body_o,
  input  logic                    send_again_i,
  input  logic                    send_full_i,  // of full length, whatever is left
  input  logic [TagWidth-1:0]     send_tag_i,
  input  fl_pkg::message_t        send_message_i,  // of a request, a cycle later

  input  logic                    control_valid_i,
  output logic                    control_ready_o,
  input  logic [AddressWidth-1:0] control_destination_i,
  input  logic [TagWidth-1:0]     control_tag_i,
  input  fl_pkg::message_t        control_message_i,

  output logic                    out_valid_o,
  output logic                    out_head_o,
  output logic [LaneWidth-1:0]    out_lane_o,
  output logic [HeaderWidth-1:0]  out_header_o,
  output logic [DataWidth-1:0]    out_data_o,
  input  logic                    out_credit_valid_i,
  input  logic [LaneWidth-1:0]    out_credit_lane_i
);

  localparam int RouteWidth = fl_pkg::route_width(Queuing, Radix + UpPorts, Stages);
  localparam int HostClasses = Classes - fl_pkg::own_classes(Transport);
  localparam int HostLanes = HostClasses * Queues;
  localparam int ReplyLane = Lanes - Queues;
  localparam bit Reserves = fl_pkg::reserves(Transport);

  typedef logic [fl_pkg::index_width(HostLanes)-1:0] host_lane_t;

  // The packet being fetched, then the flit on the link.
  logic [EntryWidth-1:0] fetch_entry_q;
  logic [AddressWidth-1:0] fetch_destination_q;
  logic [LaneWidth-1:0] fetch_lane_q, lane_q;
  fl_pkg::body_t fetch_body_q;
  logic valid_q, head_q;
  logic [HeaderWidth-1:0] header_q;
  logic [DataWidth-1:0] data_q;

  logic post, pick, asks, fetches, last, more, unused_stays;
  logic [fl_pkg::index_width(Queues)-1:0] queue;
  logic [Lanes-1:0] room;
  logic [HostLanes-1:0] host_room;
  logic [HostLanes-1:0][Entries-1:0] valid;
  logic [Entries-1:0] held;
  logic [EntryWidth-1:0] entry;
  logic [AddressWidth-1:0] destination;
  host_lane_t host_lane;
  logic [LaneWidth-1:0] lane;
  fl_pkg::body_t next_body, body;

  assign post    = post_valid_i && post_ready_o;
  assign fetches = pick && !asks;
  assign body    = asks ? '0 : send_full_i ? fl_pkg::body_t'(PacketFlits - 1) : next_body;
  assign {send_entry_o, send_body_o, send_last_o} = {entry, body, last};

  // A control packet waits for a cycle where a flow's would be fetched.
  logic control_leads, control_starts, control_due;
  fl_pkg::message_t message;
  assign control_leads   = control_valid_i && room[ReplyLane] && !control_due;
  assign control_ready_o = !more && room[ReplyLane] && !pick;
  assign control_starts  = control_valid_i && control_ready_o;
  if (Transport != fl_pkg::Plain) begin : g_control
    logic due_q;
    logic [TagWidth-1:0] tag_q;
    always_ff @(posedge clk_i) begin
      due_q <= !rst_i && (control_starts || pick && asks);
      if (pick) tag_q <= send_tag_i;
      else if (control_starts) tag_q <= control_tag_i;
    end
    assign {control_due, fetch_tag_o} = {due_q, tag_q};
  end else begin : g_no_control
    assign {control_due, fetch_tag_o} = '0;
  end

  if (Reserves) begin : g_reserving
    localparam int RequestLane = ReplyLane - Queues;

    logic [Entries-1:0] ready;
    fl_flow_lanes #(.Entries(Entries), .Lanes(HostLanes)) u_lanes (
      .*,
      .valid_i           (valid),
      .room_i            (room[HostLanes-1:0]),
      .speculative_room_i(room[RequestLane-1-:HostLanes]),
      .request_room_i    (room[RequestLane]),
      .ready_o           (ready),
      .asks_o            (asks)
    );
    assign {held, host_room} = {~ready, {HostLanes{1'b1}}};
    assign lane = asks ? LaneWidth'(RequestLane)
        : LaneWidth'(host_lane) + (|(speculating_i & sends_o) ? LaneWidth'(Queues) : '0);

    if (SizeWidth > $bits(fl_pkg::size_t)) begin : g_size_cover
      logic is_request;
      assign is_request = control_due && fetch_lane_q == LaneWidth'(RequestLane);
      always_ff @(posedge clk_i) begin
        if (!rst_i) size_saturates_C: cover (is_request && |(send_left_o >> $bits(fl_pkg::size_t)));
      end
    end
  end else begin : g_direct
    assign {held, host_room} = {held_i, room[HostLanes-1:0]};
    assign {asks, lane}      = {1'b0, LaneWidth'(host_lane)};
  end

  if (fl_pkg::has_messages(Transport)) begin : g_messages
    fl_pkg::message_t message_q;
    always_ff @(posedge clk_i) message_q <= control_message_i;
    assign message = Reserves && fetch_lane_q != LaneWidth'(ReplyLane) ? send_message_i : message_q;
  end else begin : g_no_messages
    assign message = '0;
  end

  logic unused_by_some;
  assign unused_by_some = ^{
    room, asking_i, speculating_i, send_tag_i, send_message_i, control_tag_i, control_message_i,
    message
  };

  fl_queue_map #(
    .Queuing (Queuing),
    .Queues  (Queues),
    .Routing (Routing),
    .Radix   (Radix),
    .UpPorts (UpPorts),
    .Stages  (Stages),
    .TopRadix(TopRadix)
  ) u_queue_map (
    .salt_i, .source_i(address_i), .destination_i(post_destination_i), .queue_o(queue)
  );

  fl_flow_table #(
    .Entries     (Entries),
    .Lanes       (HostLanes),
    .PacketFlits (PacketFlits),
    .AddressWidth(AddressWidth),
    .SizeWidth   (SizeWidth)
  ) u_table (
    .clk_i,
    .rst_i,
    .post_i       (post),
    .post_entry_i (post_entry_o),
    .post_destination_i,
    .post_lane_i  (host_lane_t'(int'(post_class_i) * Queues + int'(queue))),
    .post_flits_i,
    .kept_i,
    .live_o,
    .valid_o      (valid),
    .take_i       (fetches && !send_again_i),
    .entry_i      (entry),
    .picks_i      (sends_o),
    .destination_o(destination),
    .lane_o       (host_lane),
    .left_o       (send_left_o),
    .body_o       (next_body),
    .last_o       (last)
  );

  fl_flow_scheduler #(
    .Entries    (Entries),
    .Lanes      (HostLanes),
    .SourceOrder(SourceOrder),
    .Arbiter    (fl_pkg::isolates(Queuing) || Reserves ? fl_pkg::Matrix : fl_pkg::RoundRobin),
    .Ageing     (Ageing),
    .SizeWidth  (SizeWidth)
  ) u_scheduler (
    .clk_i,
    .rst_i,
    .valid_i     (valid),
    .free_o      (post_ready_o),
    .free_entry_o(post_entry_o),
    .post_i      (post),
    .post_flits_i,
    .enable_i    (!more && !control_leads),
    .room_i      (host_room),
    .held_i      (held),
    .pick_o      (pick),
    .picks_o     (sends_o),
    .pick_entry_o(entry),
    .round_i     (fetches),
    .last_i      (last)
  );

  fl_flit_counter u_fetcher (
    .clk_i,
    .rst_i,
    .start_i(fetches),
    .body_i (body),
    .long_i (fetches && body != '0),
    .valid_o(fetch_valid_o),
    .head_o (fetch_head_o),
    .more_o (more),
    .stays_o(unused_stays)
  );

  logic [Lanes-1:0] unused_scarce;
  logic [Lanes-1:0][fl_pkg::count_width(ReserveFlits + SharedFlits)-1:0] unused_used;
  fl_credits #(
    .Lanes       (Lanes),
    .FlowControl (FlowControl),
    .Buffer      (Buffer),
    .ReserveFlits(ReserveFlits),
    .PoolFlits   (SharedFlits),
    .PacketFlits (PacketFlits)
  ) u_credits (
    .clk_i,
    .rst_i,
    .take_i     (fetch_valid_o || control_due ? Lanes'(1) << fetch_lane_q : '0),
    .give_i     (out_credit_valid_i),
    .give_lane_i(out_credit_lane_i),
    .room_o     (room),
    .scarce_o   (unused_scarce),
    .used_o     (unused_used)
  );

  logic [HeaderWidth-1:0] route, header;
  if (Queuing == fl_pkg::Recn) begin : g_source_route
    logic [RouteWidth-1:0] turns;
    fl_source_route #(
      .Routing(Routing), .Radix(Radix), .UpPorts(UpPorts), .Stages(Stages), .TopRadix(TopRadix)
    ) u_route (
      .salt_i, .source_i(address_i), .destination_i(fetch_destination_q), .route_o(turns)
    );
    assign route = HeaderWidth'(turns);
  end else begin : g_no_route
    assign route = '0;
  end

  logic [UserWidth-1:0] user;
  assign user = control_due ? '0 : fetch_user_i;
  assign header = HeaderWidth'(fetch_tag_o) << HeaderWidth - TagWidth | route << HostWidth
      | HeaderWidth'({user, address_i, fetch_destination_q, fetch_body_q});

  always_ff @(posedge clk_i) begin
    if (pick) begin
      fetch_entry_q       <= entry;
      fetch_destination_q <= destination;
      fetch_lane_q        <= lane;
      fetch_body_q        <= body;
    end else if (control_starts) begin
      fetch_destination_q <= control_destination_i;
      fetch_lane_q        <= LaneWidth'(ReplyLane);
      fetch_body_q        <= '0;
    end

    valid_q <= !rst_i && (fetch_valid_o || control_due);
    head_q  <= !rst_i && (fetch_head_o || control_due);
    if (fetch_head_o || control_due) header_q <= header;
    if (fetch_valid_o || control_due) begin
      lane_q <= fetch_lane_q;
      data_q <= control_due ? DataWidth'(message) : fetch_data_i;
    end
  end

  assign fetch_entry_o = fetch_entry_q;
  assign fetch_body_o  = fetch_body_q;
  assign out_valid_o   = valid_q;
  assign out_head_o    = head_q;
  assign out_lane_o    = lane_q;
  assign out_header_o  = header_q;
  assign out_data_o    = data_q;

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      class_exists_M: assume (!post || int'(post_class_i) < HostClasses);
      waits_for_credit_C: cover (|valid && !more && !pick);
    end
  end

endmodule
