// Network interface: flows in, packets out.
//
// Post. The host hands over a flow when post_valid_i meets post_ready_o; it gets entry
// post_entry_o. A full table pushes back.
// Fetch. Two cycles later at the earliest, the NIC asks for the flow's payload, in order and one
// flit a cycle. The host answers in the same cycle, and cannot stall. A head fetch names the entry
// and the packet's length, and also takes fetch_user_i for the header. The entry is free again
// from the head fetch of the flow's last packet. A fetched flit is on the link in the next cycle.
// Receive. A flit from the link is offered to the host from the next cycle, until recv_ready_i
// takes it. Its credit goes back one cycle later.
// Congestion. A flow waits while its switch has stopped it (fl_flow_stops) or its transport holds
// it (fl_ib_cc). The host sees nothing of either, and has all classes but a transport's own.
//
// No output depends on an input of the same cycle. The link follows the rules of fl_switch, and
// the parameters up to CamLines describe the network. address_i and salt_i are straps.
module fl_nic #(
  parameter  int Radix        = 4,
  parameter  int Stages       = 3,
  parameter  int UpPorts      = Stages > 1 ? Radix : 0,
  parameter  int TopRadix     = Radix,  // down ports at the top stage
  parameter  int Routing      = fl_pkg::DModK,
  parameter  int Queuing      = fl_pkg::OneQueue,
  parameter  int Transport    = fl_pkg::Plain,
  parameter  int Classes      = 1 + fl_pkg::control_classes(Transport),
  parameter  int Queues       = fl_pkg::default_queues(
      Queuing, Radix + UpPorts, fl_pkg::nodes(Radix, Stages, TopRadix)
  ),
  parameter  int Buffer       = Queuing == fl_pkg::VoqNet ? fl_pkg::Shared : fl_pkg::Partitioned,
  parameter  int BufferFlits  = Queuing == fl_pkg::VoqNet ? 8 * Classes * Queues : 64,
  parameter  int ReserveFlits = fl_pkg::default_reserve(
      Queuing, Buffer, BufferFlits / (Classes * Queues)
  ),  // each lane's own
  parameter  int PacketFlits  = ReserveFlits < 4 ? ReserveFlits : 4,  // the longest packet
  parameter  int CamLines     = 4,
  parameter  int CcRows       = 16,  // these six: see fl_throttle
  parameter  int CctiIncrease = 1,
  parameter  int CctiLimit    = 127,
  parameter  int CctiTimer    = 256,
  parameter  int CctSpan      = 64,
  parameter  int CctPower     = 1,
  parameter  int Entries      = 16,
  parameter  int SourceOrder  = fl_pkg::PerDestination,
  parameter  int SizeWidth    = 32,
  parameter  int UserWidth    = 16,
  parameter  int DataWidth    = 32,
  localparam int Lanes        = Classes * Queues,
  localparam int ClassWidth   = fl_pkg::index_width(Classes),
  localparam int LaneWidth    = fl_pkg::index_width(Lanes),
  localparam int EntryWidth   = fl_pkg::index_width(Entries),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages, TopRadix),
  localparam int HostWidth    = fl_pkg::header_width(AddressWidth, UserWidth),
  localparam int HeaderWidth  =
      HostWidth + fl_pkg::extension_width(Queuing, Transport, Radix + UpPorts, Stages),
  localparam int KeyWidth     = fl_pkg::key_width(Queuing, Radix + UpPorts, Stages, AddressWidth),
  localparam int NoticeWidth  = fl_pkg::notice_width(CamLines, KeyWidth)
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

  output logic                    fetch_valid_o,
  output logic                    fetch_head_o,
  output logic [EntryWidth-1:0]   fetch_entry_o,
  output fl_pkg::body_t           fetch_body_o,
  input  logic [UserWidth-1:0]    fetch_user_i,
  input  logic [DataWidth-1:0]    fetch_data_i,

  output logic                    recv_valid_o,
  input  logic                    recv_ready_i,
  output logic                    recv_head_o,
  output logic [HostWidth-1:0]    recv_header_o,
  output logic [DataWidth-1:0]    recv_data_o,

  input  logic                    in_valid_i,
  input  logic                    in_head_i,
  input  logic [LaneWidth-1:0]    in_lane_i,
  input  logic [HeaderWidth-1:0]  in_header_i,
  input  logic [DataWidth-1:0]    in_data_i,
  output logic                    in_credit_valid_o,
  output logic [LaneWidth-1:0]    in_credit_lane_o,

  output logic                    out_valid_o,
  output logic                    out_head_o,
  output logic [LaneWidth-1:0]    out_lane_o,
  output logic [HeaderWidth-1:0]  out_header_o,
  output logic [DataWidth-1:0]    out_data_o,
  input  logic                    out_credit_valid_i,
  input  logic [LaneWidth-1:0]    out_credit_lane_i,
  input  logic [NoticeWidth-1:0]  out_notice_i
);

  fl_protocol_rules #(
    .Radix       (Radix),
    .UpPorts     (UpPorts),
    .Stages      (Stages),
    .TopRadix    (TopRadix),
    .Routing     (Routing),
    .Queuing     (Queuing),
    .Transport   (Transport),
    .CamLines    (CamLines),
    .Classes     (Classes),
    .Queues      (Queues),
    .Buffer      (Buffer),
    .BufferFlits (BufferFlits),
    .ReserveFlits(ReserveFlits),
    .PacketFlits (PacketFlits)
  ) u_rules ();

  localparam int PoolFlits = fl_pkg::pool_flits(Buffer, BufferFlits, Lanes, ReserveFlits);
  // With a queue for each destination, only this node's arrives here.
  localparam int ArrivingLanes = Queuing == fl_pkg::VoqNet ? Classes : Lanes;

  if (Entries < 1 || Entries > 64) begin : g_bad_entries
    $fatal(1, "Entries must be 1 to 64");
  end
  if (SizeWidth < 5 || SizeWidth > 32) begin : g_bad_size_width
    $fatal(1, "SizeWidth must be 5 to 32");
  end

  logic post_i, send, becn, control_valid, control_ready;
  logic [Entries-1:0] stopped, paced;
  logic [EntryWidth-1:0] post_entry_i, send_entry;
  logic [AddressWidth-1:0] control_destination;
  fl_pkg::body_t send_body;
  assign {post_i, post_entry_i} = {post_valid_i && post_ready_o, post_entry_o};

  if (fl_pkg::isolates(Queuing)) begin : g_isolation
    logic [KeyWidth-1:0] key;
    if (Queuing == fl_pkg::Recn) begin : g_by_route
      fl_source_route #(
        .Routing(Routing), .Radix(Radix), .UpPorts(UpPorts), .Stages(Stages), .TopRadix(TopRadix)
      ) u_route (.salt_i, .source_i(address_i), .destination_i(post_destination_i), .route_o(key));
    end else begin : g_by_destination
      assign key = post_destination_i;
    end

    fl_flow_stops #(
      .Entries    (Entries),
      .Lines      (CamLines),
      .KeyWidth   (KeyWidth),
      .ExcludeHome(int'(Queuing == fl_pkg::Drbcm))
    ) u_stops (
      .*,
      .home_i         (KeyWidth'(address_i)),
      .notice_i       (out_notice_i),
      .post_isolated_i(post_class_i == '0),
      .post_key_i     (key),
      .held_o         (stopped)
    );
  end else begin : g_no_isolation
    assign stopped = '0;
  end

  if (Transport == fl_pkg::IbCc) begin : g_ib_cc
    logic fecn;
    assign {becn, fecn} = in_valid_i && in_head_i ? in_header_i[HeaderWidth-1-:2] : '0;

    fl_ib_cc #(
      .Entries     (Entries),
      .Rows        (CcRows),
      .AddressWidth(AddressWidth),
      .Increase    (CctiIncrease),
      .Limit       (CctiLimit),
      .Timer       (CctiTimer),
      .Span        (CctSpan),
      .Power       (CctPower)
    ) u_transport (
      .*,
      .held_o               (paced),
      .send_i               (send),
      .send_entry_i         (send_entry),
      .send_body_i          (send_body),
      .fecn_i               (fecn),
      .becn_i               (becn),
      .source_i             (in_header_i[$bits(fl_pkg::body_t)+AddressWidth+:AddressWidth]),
      .control_valid_o      (control_valid),
      .control_ready_i      (control_ready),
      .control_destination_o(control_destination)
    );
  end else begin : g_plain
    assign {paced, becn, control_valid, control_destination} = '0;
  end

  logic unused_by_some;
  assign unused_by_some = ^{
    post_i, post_entry_i, send, send_entry, send_body, control_ready, in_header_i, out_notice_i
  };

  fl_nic_sender #(
    .Radix       (Radix),
    .UpPorts     (UpPorts),
    .Stages      (Stages),
    .TopRadix    (TopRadix),
    .Routing     (Routing),
    .Queuing     (Queuing),
    .Transport   (Transport),
    .Classes     (Classes),
    .Queues      (Queues),
    .Buffer      (Buffer),
    .ReserveFlits(ReserveFlits),
    .PoolFlits   (PoolFlits),
    .PacketFlits (PacketFlits),
    .Entries     (Entries),
    .SourceOrder (SourceOrder),
    .SizeWidth   (SizeWidth),
    .UserWidth   (UserWidth),
    .DataWidth   (DataWidth)
  ) u_sender (
    .*,
    .held_i               (stopped | paced),
    .send_o               (send),
    .send_entry_o         (send_entry),
    .send_body_o          (send_body),
    .control_valid_i      (control_valid),
    .control_ready_o      (control_ready),
    .control_destination_i(control_destination)
  );

  fl_nic_receiver #(
    .Lanes       (Lanes),
    .Depth       (ArrivingLanes * ReserveFlits + PoolFlits),
    .TakesControl(fl_pkg::control_classes(Transport)),
    .HeaderWidth (HostWidth),
    .DataWidth   (DataWidth)
  ) u_receiver (.*, .in_control_i(becn), .in_header_i(HostWidth'(in_header_i)));

endmodule
