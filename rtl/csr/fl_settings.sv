// Values that software may change, each with a register of just the bits that it needs.
//
// index_i picks one. value_o is its value, and fits_o says that data_i is in its range and keeps
// its order with the other of its pair. write_i stores that, for values_o from the next cycle.
module fl_settings #(
  // The value after a reset and the range of each. One that does not exist stays at that value.
  parameter fl_pkg::settings_t Settings = fl_pkg::settings_t'(fl_pkg::setting(1'b1, 4, 1, 8))
) (
  input  logic                                 clk_i,
  input  logic                                 rst_i,
  input  logic [4:0]                           index_i,
  input  logic [31:0]                          data_i,
  output logic                                 exists_o,
  output logic [31:0]                          value_o,
  output logic                                 fits_o,
  input  logic                                 write_i,
  output logic [fl_pkg::MostSettings-1:0][31:0] values_o
);

  localparam int Count = fl_pkg::MostSettings;

  function automatic logic in_order(logic [31:0] lower, logic [31:0] upper, bit may_equal);
    return {lower, 1'b0} < {upper, may_equal};
  endfunction

  logic [Count-1:0] exists, fits;
  logic [Count-1:0][31:0] readable;
  assign {exists_o, value_o, fits_o} = {exists[index_i], readable[index_i], fits[index_i]};

  for (genvar s = 0; s < Count; s++) begin : g_setting
    localparam fl_pkg::setting_t It = Settings[s];
    localparam fl_pkg::setting_t Lower = s > 0 ? Settings[(s+Count-1)%Count] : '0;

    if (It.exists) begin : g_register
      localparam int Width =
          It.most[31:30] != '0 ? 31 + int'(It.most[31]) : fl_pkg::count_width(It.most);
      if (It.value < It.least || It.value > It.most) begin : g_bad_value
        $fatal(1, "a parameter is outside the range of its register");
      end

      logic [Width-1:0] value_q, data;
      assign data = data_i[Width-1:0];
      always_ff @(posedge clk_i) begin
        if (rst_i) value_q <= Width'(It.value);
        else if (write_i && int'(index_i) == s) value_q <= data;
      end

      assign {exists[s], values_o[s], readable[s]} = {1'b1, {2{32'(value_q)}}};
      assign fits[s] = data_i == 32'(data)
          && in_order(It.least, 32'(data), 1'b1) && in_order(32'(data), It.most, 1'b1)
          && (!It.is_below_next || in_order(32'(data), values_o[(s+1)%Count], It.may_equal))
          && (!Lower.is_below_next
              || in_order(values_o[(s+Count-1)%Count], 32'(data), Lower.may_equal));
    end else begin : g_constant
      assign {exists[s], values_o[s], readable[s], fits[s]} = {1'b0, It.value, 33'b0};
    end
  end

  logic unused;
  assign unused = ^{clk_i, rst_i, data_i, write_i};

endmodule
