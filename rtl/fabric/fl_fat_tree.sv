// A k-ary n-tree of fl_switch, fl_link and fl_nic, with k = Radix and n = Stages. One stage is a
// crossbar. The ports are the host sides of the NICs, indexed by node number: see fl_nic.
//
// Node d sits on port d % k of leaf switch d / k. Up port k + j of switch w of stage s leads to the
// switch of stage s + 1 whose number is w with digit s replaced by j, and arrives on the down port
// that this digit named. The up ports of the top stage are tied off.
module fl_fat_tree #(
  parameter  int Radix        = 2,
  parameter  int Stages       = 2,
  parameter  int Latency      = 1,
  parameter  int Queuing      = fl_pkg::OneQueue,
  parameter  int Classes      = 1,
  parameter  int Queues       = Queuing == fl_pkg::Dbbm ? 4 : 1,
  parameter  int BufferFlits  = 64,
  parameter  int PacketFlits  = 4,
  parameter  int Window       = 2,
  parameter  int MaxOvertakes = 4,
  parameter  int Allocator    = fl_pkg::Islip,
  parameter  int Iterations   = 1,
  parameter  int Arbiter      = fl_pkg::RoundRobin,
  parameter  int Entries      = 16,
  parameter  int SourceOrder  = fl_pkg::PerDestination,
  parameter  int SizeWidth    = 32,
  parameter  int UserWidth    = 16,
  parameter  int DataWidth    = 32,
  localparam int Nodes        = Radix ** Stages,
  localparam int ClassWidth   = fl_pkg::index_width(Classes),
  localparam int EntryWidth   = fl_pkg::index_width(Entries),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages),
  localparam int HeaderWidth  = fl_pkg::header_width(Radix, Stages, UserWidth)
) (
  input  logic                               clk_i,
  input  logic                               rst_i,

  input  logic [Nodes-1:0]                   post_valid_i,
  output logic [Nodes-1:0]                   post_ready_o,
  output logic [Nodes-1:0][EntryWidth-1:0]   post_entry_o,
  input  logic [Nodes-1:0][AddressWidth-1:0] post_destination_i,
  input  logic [Nodes-1:0][ClassWidth-1:0]   post_class_i,
  input  logic [Nodes-1:0][SizeWidth-1:0]    post_flits_i,

  output logic [Nodes-1:0]                   fetch_valid_o,
  output logic [Nodes-1:0]                   fetch_head_o,
  output logic [Nodes-1:0][EntryWidth-1:0]   fetch_entry_o,
  output fl_pkg::body_t [Nodes-1:0]          fetch_body_o,
  input  logic [Nodes-1:0][UserWidth-1:0]    fetch_user_i,
  input  logic [Nodes-1:0][DataWidth-1:0]    fetch_data_i,

  output logic [Nodes-1:0]                   recv_valid_o,
  input  logic [Nodes-1:0]                   recv_ready_i,
  output logic [Nodes-1:0]                   recv_head_o,
  output logic [Nodes-1:0][HeaderWidth-1:0]  recv_header_o,
  output logic [Nodes-1:0][DataWidth-1:0]    recv_data_o
);

  localparam int Ports = Stages > 1 ? 2 * Radix : Radix;
  localparam int PerStage = Nodes / Radix;
  localparam int Switches = Stages * PerStage;
  localparam int Lanes = Classes * Queues;
  localparam int LaneWidth = fl_pkg::index_width(Lanes);

  // Every port of a switch, then every NIC, is one end of a link.
  localparam int FirstNic = Switches * Ports;
  localparam int Ends = FirstNic + Nodes;

  function automatic logic [AddressWidth-1:0] address_of(int node);
    address_of = '0;
    for (int s = 0; s < Stages; s++) begin
      address_of |= AddressWidth'(node / Radix ** s % Radix) << s * fl_pkg::index_width(Radix);
    end
  endfunction

  // The other end of the link, or -1 for an up port of the top stage.
  function automatic int peer_of(int here);
    int stage, number, port, weight, digit;
    if (here >= FirstNic) return (here - FirstNic) / Radix * Ports + (here - FirstNic) % Radix;
    stage  = here / Ports / PerStage;
    number = here / Ports % PerStage;
    port   = here % Ports;
    if (port < Radix && stage == 0) return FirstNic + number * Radix + port;
    if (port >= Radix && stage == Stages - 1) return -1;
    weight = Radix ** (port < Radix ? stage - 1 : stage);
    digit  = number / weight % Radix;
    number += (port % Radix - digit) * weight;
    if (port < Radix) return ((stage - 1) * PerStage + number) * Ports + Radix + digit;
    return ((stage + 1) * PerStage + number) * Ports + digit;
  endfunction

  logic in_valid[Ends], in_head[Ends], in_credit_valid[Ends];
  logic out_valid[Ends], out_head[Ends], out_credit_valid[Ends];
  logic [LaneWidth-1:0] in_lane[Ends], in_credit_lane[Ends], out_lane[Ends], out_credit_lane[Ends];
  logic [HeaderWidth-1:0] in_header[Ends], out_header[Ends];
  logic [DataWidth-1:0] in_data[Ends], out_data[Ends];

  for (genvar e = 0; e < Ends; e++) begin : g_end
    localparam int Peer = peer_of(e);
    if (Peer < 0) begin : g_open
      assign {in_valid[e], in_head[e], in_lane[e], in_header[e], in_data[e]} = '0;
      assign {out_credit_valid[e], out_credit_lane[e]} = '0;
    end else begin : g_linked
      fl_link #(
        .Latency(Latency), .Lanes(Lanes), .HeaderWidth(HeaderWidth), .DataWidth(DataWidth)
      ) u_link (
        .clk_i,
        .rst_i,
        .in_valid_i        (out_valid[e]),
        .in_head_i         (out_head[e]),
        .in_lane_i         (out_lane[e]),
        .in_header_i       (out_header[e]),
        .in_data_i         (out_data[e]),
        .in_credit_valid_o (out_credit_valid[e]),
        .in_credit_lane_o  (out_credit_lane[e]),
        .out_valid_o       (in_valid[Peer]),
        .out_head_o        (in_head[Peer]),
        .out_lane_o        (in_lane[Peer]),
        .out_header_o      (in_header[Peer]),
        .out_data_o        (in_data[Peer]),
        .out_credit_valid_i(in_credit_valid[Peer]),
        .out_credit_lane_i (in_credit_lane[Peer])
      );
    end
  end

  for (genvar w = 0; w < Switches; w++) begin : g_switch
    logic [Ports-1:0] in_valid_i, in_head_i, in_credit_valid_o;
    logic [Ports-1:0] out_valid_o, out_head_o, out_credit_valid_i;
    logic [Ports-1:0][LaneWidth-1:0] in_lane_i, in_credit_lane_o, out_lane_o, out_credit_lane_i;
    logic [Ports-1:0][HeaderWidth-1:0] in_header_i, out_header_o;
    logic [Ports-1:0][DataWidth-1:0] in_data_i, out_data_o;

    for (genvar p = 0; p < Ports; p++) begin : g_port
      localparam int E = w * Ports + p;
      assign in_valid_i[p]         = in_valid[E];
      assign in_head_i[p]          = in_head[E];
      assign in_lane_i[p]          = in_lane[E];
      assign in_header_i[p]        = in_header[E];
      assign in_data_i[p]          = in_data[E];
      assign in_credit_valid[E]    = in_credit_valid_o[p];
      assign in_credit_lane[E]     = in_credit_lane_o[p];
      assign out_valid[E]          = out_valid_o[p];
      assign out_head[E]           = out_head_o[p];
      assign out_lane[E]           = out_lane_o[p];
      assign out_header[E]         = out_header_o[p];
      assign out_data[E]           = out_data_o[p];
      assign out_credit_valid_i[p] = out_credit_valid[E];
      assign out_credit_lane_i[p]  = out_credit_lane[E];
    end

    fl_switch #(
      .Ports       (Ports),
      .Stages      (Stages),
      .UpPorts     (Ports - Radix),
      .Queuing     (Queuing),
      .Classes     (Classes),
      .Queues      (Queues),
      .BufferFlits (BufferFlits),
      .PacketFlits (PacketFlits),
      .Window      (Window),
      .MaxOvertakes(MaxOvertakes),
      .Allocator   (Allocator),
      .Iterations  (Iterations),
      .Arbiter     (Arbiter),
      .UserWidth   (UserWidth),
      .DataWidth   (DataWidth)
    ) u_switch (
      .stage_i(fl_pkg::index_width(Stages)'(w / PerStage)),
      .home_i (address_of(w % PerStage * Radix)),
      .*
    );
  end

  for (genvar n = 0; n < Nodes; n++) begin : g_node
    localparam int E = FirstNic + n;
    fl_nic #(
      .Radix      (Radix),
      .Stages     (Stages),
      .Classes    (Classes),
      .Queues     (Queues),
      .BufferFlits(BufferFlits),
      .PacketFlits(PacketFlits),
      .Entries    (Entries),
      .SourceOrder(SourceOrder),
      .SizeWidth  (SizeWidth),
      .UserWidth  (UserWidth),
      .DataWidth  (DataWidth)
    ) u_nic (
      .clk_i,
      .rst_i,
      .address_i         (address_of(n)),
      .post_valid_i      (post_valid_i[n]),
      .post_ready_o      (post_ready_o[n]),
      .post_entry_o      (post_entry_o[n]),
      .post_destination_i(post_destination_i[n]),
      .post_class_i      (post_class_i[n]),
      .post_flits_i      (post_flits_i[n]),
      .fetch_valid_o     (fetch_valid_o[n]),
      .fetch_head_o      (fetch_head_o[n]),
      .fetch_entry_o     (fetch_entry_o[n]),
      .fetch_body_o      (fetch_body_o[n]),
      .fetch_user_i      (fetch_user_i[n]),
      .fetch_data_i      (fetch_data_i[n]),
      .recv_valid_o      (recv_valid_o[n]),
      .recv_ready_i      (recv_ready_i[n]),
      .recv_head_o       (recv_head_o[n]),
      .recv_header_o     (recv_header_o[n]),
      .recv_data_o       (recv_data_o[n]),
      .in_valid_i        (in_valid[E]),
      .in_head_i         (in_head[E]),
      .in_lane_i         (in_lane[E]),
      .in_header_i       (in_header[E]),
      .in_data_i         (in_data[E]),
      .in_credit_valid_o (in_credit_valid[E]),
      .in_credit_lane_o  (in_credit_lane[E]),
      .out_valid_o       (out_valid[E]),
      .out_head_o        (out_head[E]),
      .out_lane_o        (out_lane[E]),
      .out_header_o      (out_header[E]),
      .out_data_o        (out_data[E]),
      .out_credit_valid_i(out_credit_valid[E]),
      .out_credit_lane_i (out_credit_lane[E])
    );
  end

endmodule
