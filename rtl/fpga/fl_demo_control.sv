// The instrument's own registers: what its hosts send and when, and what they have counted.
//
//   0x000   "flBD", the version of this map, Nodes and Trees, a word each
//   0x020   Writing 1 resets the networks and the hosts. Writing 2 starts the hosts.
//   0x024   The cycles since that start. It stops at all ones.
//   0x080   The cycles for which the hosts send, and then each field of traffic_o, a word each
//   0x100   For each node of each tree, four words: flits sent, received and bad, and zero
//
// A reset starts the hosts too. An access without is_own_i, for a unit that does not exist, is
// refused.
module fl_demo_control #(
  parameter int Trees  = 2,
  parameter int Nodes  = 8,      // of each tree
  parameter int Cycles = 100000  // for which the hosts send, after a reset
) (
  input  logic                                   clk_i,
  input  logic                                   rst_i,
  input  fl_pkg::axil_req_t                      axil_i,
  output fl_pkg::axil_rsp_t                      axil_o,
  input  logic                                   is_own_i,

  input  fl_pkg::demo_counts_t [Trees*Nodes-1:0] counts_i,
  output logic                                   clears_o,
  output logic                                   run_o,
  output logic                                   drained_o,  // 1,024 cycles after run_o
  output fl_pkg::demo_traffic_t                  traffic_o
);

  localparam int All = 2 ** Nodes - 1;
  localparam fl_pkg::settings_t Settings = fl_pkg::settings_t'({
      fl_pkg::setting(1'b1, 0, 0, 65535),
      fl_pkg::setting(1'b1, 256, 0, 256),
      fl_pkg::setting(1'b1, All >> 1, 0, All),
      fl_pkg::setting(1'b1, All, 0, All),
      fl_pkg::setting(1'b1, All >> 1, 0, All),
      fl_pkg::setting(1'b1, Nodes - 1, 0, Nodes - 1),
      fl_pkg::setting(1'b1, Cycles, 1, 1000000)
  });
  localparam logic [3:0][31:0] Facts = {$unsigned(Trees), $unsigned(Nodes), 32'd1, "flBD"};
  localparam logic [9:0] Control = 8, Time = 9;

  logic [9:0] address;
  logic [31:0] data, word, setting;
  logic [fl_pkg::MostSettings-1:0][31:0] values;
  logic [20:0] time_q;
  logic is_setting, has_setting, fits, exists, writes, has_started_q, clears_q;
  assign is_setting = address >> 5 == 10'd1;

  fl_pkg::demo_counts_t counts;
  logic [3:0][31:0] count_words;
  assign counts      = counts_i[address[2+:$clog2(Trees*Nodes)]];
  assign count_words = {32'b0, 32'(counts.bad), 32'(counts.received), 32'(counts.sent)};
  always_comb begin
    if (address < 10'd4) {exists, word} = {1'b1, Facts[address[1:0]]};
    else if (address == Time) {exists, word} = {1'b1, 32'(time_q)};
    else if (is_setting) {exists, word} = {has_setting, setting};
    else {exists, word} = {address - 10'd64 < 10'(4 * Trees * Nodes), count_words[address[1:0]]};
  end

  fl_axil_port u_port (
    .clk_i,
    .rst_i,
    .axil_i,
    .axil_o,
    .address_o (address),
    .data_o    (data),
    .readable_i(is_own_i && exists),
    .data_i    (word),
    .writable_i(is_own_i && (address == Control && (data == 1 || data == 2) || is_setting && fits)),
    .write_o   (writes),
    .wait_i    (1'b0)
  );

  fl_settings #(.Settings(Settings)) u_settings (
    .clk_i,
    .rst_i,
    .index_i (address[4:0]),
    .data_i  (data),
    .exists_o(has_setting),
    .value_o (setting),
    .fits_o  (fits),
    .write_i (writes && is_setting),
    .values_o(values)
  );

  always_ff @(posedge clk_i) begin
    clears_q <= !rst_i && writes && !is_setting && data[0];
    if (rst_i || writes && !is_setting) {has_started_q, time_q} <= {rst_i || data[1], 21'b0};
    else if (has_started_q && ~&time_q) time_q <= time_q + 1'b1;
  end

  assign clears_o  = clears_q;
  assign run_o     = has_started_q && 32'(time_q) < values[0];
  assign drained_o = 32'(time_q) >= values[0] + 1024;
  assign traffic_o = {
    values[1][2:0], values[2][7:0], values[3][7:0], values[4][7:0], values[5][8:0], values[6][15:0]
  };

  logic unused;
  assign unused = ^values;

endmodule
