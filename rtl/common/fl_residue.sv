// The node number of an address, less its From lowest digits, modulo Modulus. Combinational.
//
// Each digit adds a constant weight, so the node number itself is never formed.
module fl_residue #(
  parameter  int Radix        = 4,
  parameter  int Stages       = 3,
  parameter  int TopRadix     = Radix,
  parameter  int From         = 0,
  parameter  int Modulus      = 4,
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages, TopRadix),
  localparam int ResidueWidth = fl_pkg::index_width(Modulus)
) (
  input  logic [AddressWidth-1:0] address_i,
  output logic [ResidueWidth-1:0] residue_o
);

  typedef logic [fl_pkg::count_width(Stages * TopRadix * Modulus)-1:0] sum_t;

  sum_t sum;
  always_comb begin
    sum = '0;
    for (int s = From; s < Stages; s++) begin
      sum += sum_t'(fl_pkg::digit(32'(address_i), s, Radix, Stages))
          * sum_t'(Radix ** (s - From) % Modulus);
    end
  end
  assign residue_o = ResidueWidth'(sum % sum_t'(Modulus));

  logic unused;
  assign unused = ^address_i;

endmodule
