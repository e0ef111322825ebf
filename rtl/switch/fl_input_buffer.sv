// The input buffer that a queuing scheme needs. Ports and timing are those of fl_lane_buffer.
module fl_input_buffer #(
  parameter  int Queuing      = fl_pkg::OneQueue,
  parameter  int Ports        = 4,
  parameter  int Lanes        = 1,
  parameter  int LaneFlits    = 16,
  parameter  int Window       = 2,
  parameter  int MaxOvertakes = 4,
  parameter  int HeaderWidth  = 32,
  parameter  int DataWidth    = 32,
  localparam int PortWidth    = fl_pkg::index_width(Ports),
  localparam int LaneWidth    = fl_pkg::index_width(Lanes)
) (
  input  logic                        clk_i,
  input  logic                        rst_i,

  input  logic                        in_valid_i,
  input  logic                        in_head_i,
  input  logic [LaneWidth-1:0]        in_lane_i,
  input  logic [PortWidth-1:0]        in_port_i,
  input  logic [HeaderWidth-1:0]      in_header_i,
  input  logic [DataWidth-1:0]        in_data_i,

  output logic [Lanes-1:0][Ports-1:0] want_o,
  input  logic [Lanes-1:0][Ports-1:0] room_i,
  input  logic [Ports-1:0]            free_i,
  output logic [Ports-1:0]            req_o,
  input  logic [Ports-1:0]            gnt_i,
  input  logic                        discard_i,
  output logic [Lanes-1:0]            start_o,
  output logic                        hold_o,

  output logic                        out_valid_o,
  output logic                        out_head_o,
  output logic [LaneWidth-1:0]        out_lane_o,
  output logic [HeaderWidth-1:0]      out_header_o,
  output logic [DataWidth-1:0]        out_data_o,
  output logic                        credit_valid_o
);

  if (Queuing == fl_pkg::OneQueue || Queuing == fl_pkg::Dbbm) begin : g_lanes
    fl_lane_buffer #(
      .Ports      (Ports),
      .Lanes      (Lanes),
      .Depth      (LaneFlits),
      .HeaderWidth(HeaderWidth),
      .DataWidth  (DataWidth)
    ) u_buffer (.*);
  end else if (Queuing == fl_pkg::Exchange) begin : g_exchange
    fl_exchange_buffer #(
      .Ports       (Ports),
      .Depth       (LaneFlits),
      .Window      (Window),
      .MaxOvertakes(MaxOvertakes),
      .HeaderWidth (HeaderWidth),
      .DataWidth   (DataWidth)
    ) u_buffer (.*);
    assign out_lane_o = '0;
    // These two are for sharing credits among lanes, and here there is only one.
    assign want_o     = '0;
    assign start_o    = '0;

    logic unused;
    assign unused = in_lane_i;
  end else begin : g_bad_queuing
    $fatal(1, "Queuing must be an fl_pkg::queuing_e");
  end

endmodule
