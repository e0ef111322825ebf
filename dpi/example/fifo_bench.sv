// Checks shift_fifo against the golden `fifo` through DPI, under the bench's own stimulus.
//
// The inputs change on the falling clock edge. The outputs are checked just before the rising one.
module fifo_bench;

  import flitlock_pkg::value_t;

  localparam int Depth = 5;
  localparam int Width = 100;
  localparam int Cycles = 5000;

  logic clk, rst, push, pop, empty, full;
  logic [Width-1:0] data_in, data_out;
  logic [$clog2(Depth+1)-1:0] count;

  shift_fifo #(.Depth(Depth), .Width(Width)) u_fifo (
    .clk_i(clk), .rst_i(rst), .push_i(push), .data_i(data_in), .pop_i(pop),
    .data_o(data_out), .empty_o(empty), .full_o(full), .count_o(count)
  );

  chandle model;

  function automatic void step_and_check();
    flitlock_pkg::set(model, "push_i", 1, value_t'(push));
    flitlock_pkg::set(model, "data_i", Width, value_t'(data_in));
    flitlock_pkg::set(model, "pop_i", 1, value_t'(pop));
    flitlock_pkg::step(model);
    flitlock_pkg::check(model, "data_o", Width, value_t'(data_out));
    flitlock_pkg::check(model, "empty_o", 1, value_t'(empty));
    flitlock_pkg::check(model, "full_o", 1, value_t'(full));
    flitlock_pkg::check(model, "count_o", $bits(count), value_t'(count));
  endfunction

  initial begin
    model = flitlock_pkg::create("fifo", $sformatf("Depth=%0d Width=%0d", Depth, Width));
    for (int cycle = 0; cycle < Cycles; cycle++) begin
      clk     = 1'b0;
      rst     = cycle % 1000 == 0;
      push    = 1'($urandom);
      pop     = 1'($urandom);
      data_in = Width'({$urandom, $urandom, $urandom, $urandom});
      #4;
      if (rst) flitlock_pkg::reset(model);
      else step_and_check();
      #1 clk = 1'b1;
      #5;
    end
    flitlock_pkg::flitlock_free(model);
    $display("PASS fifo: %0d cycles", Cycles);
    $finish;
  end

endmodule
