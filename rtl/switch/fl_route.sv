// D-mod-K routing. Combinational.
//
// Ports 0 to Radix-1 face down and the rest face up. A switch covers a destination whose digits
// above its stage equal those of home_i, the address of any node below it. The destination's digit
// of this stage names the down port if so, and the up port (modulo UpPorts) if not.
module fl_route #(
  parameter  int Radix        = 4,
  parameter  int UpPorts      = 4,
  parameter  int Stages       = 3,
  localparam int StageWidth   = fl_pkg::index_width(Stages),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages),
  localparam int PortWidth    = fl_pkg::index_width(Radix + UpPorts)
) (
  input  logic [StageWidth-1:0]   stage_i,
  input  logic [AddressWidth-1:0] home_i,
  input  logic [AddressWidth-1:0] destination_i,
  output logic [PortWidth-1:0]    port_o
);

  typedef logic [fl_pkg::index_width(Radix)-1:0] digit_t;
  digit_t [Stages-1:0] home, destination;
  assign home        = home_i;
  assign destination = destination_i;

  digit_t digit;
  logic covered;
  always_comb begin
    digit   = '0;
    covered = 1'b1;
    for (int s = 0; s < Stages; s++) begin
      if (s == int'(stage_i)) digit = destination[s];
      if (s > int'(stage_i) && destination[s] != home[s]) covered = 1'b0;
    end
  end

  always_comb begin
    port_o = PortWidth'(digit);
    for (int d = 0; d < (UpPorts > 0 ? Radix : 0); d++) begin
      if (!covered && digit == digit_t'(d)) port_o = PortWidth'(Radix + d % UpPorts);
    end
  end

endmodule
