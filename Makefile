# `make run` and `make test` are all that a fresh machine needs, beside Rust and a C++ compiler.

FLITLOCK := target/release/flitlock
CORE_BLOCKS := rr_arbiter matrix_arbiter allocator exchange_buffer reservation_engine recn_cam
CHECKED := opt-level=1 codegen-units=16 debug-assertions=true overflow-checks=true
TEST = FLITLOCK_CACHE="$$PWD/target/tmp/build cache" cargo test --locked

# The binary must land in target/, from where it finds the tools in .tools/.
export CARGO_TARGET_DIR := target

.PHONY: run test lint bench bitstream signoff tools build dpi

# The core blocks and a 64-node fat-tree in lockstep. Only --audit needs Yosys.
run: build
	@scripts/tool verilator >/dev/null
	-@scripts/tool yosys >/dev/null
	$(FLITLOCK) cosim $(CORE_BLOCKS) websearch

# The unit tests check for overflow. The others run the release itself, on RTL that is quick to build.
test: export FLITLOCK_OPT := 0
test: build tools
	$(TEST) --release --lib $(addprefix --config profile.release.package.flitlock.,$(CHECKED))
	$(TEST) --release --test cli
	$(TEST) --release --doc
	$(TEST) --release --workspace --exclude flitlock

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/lint

# ONLY picks parts by name, as in ONLY="threads size".
bench:
	@scripts/tool verilator >/dev/null
	cargo bench --locked --bench speed -- $(ONLY)

# The board demo, as flitlock-out/ulx3s.bit.
bitstream: build
	@scripts/tool verilator yosys nextpnr-ecp5 ecppack >/dev/null
	$(FLITLOCK) demo --bitstream

# What takes too long for every commit. Here every test checks for overflow.
signoff: build tools
	FLITLOCK_SIGNOFF=1 $(TEST) --workspace
	scripts/signoff

tools:
	@scripts/tool verilator yosys nextpnr-ecp5 nextpnr-ice40 ecppack sby iverilog fusesoc >/dev/null

build:
	cargo build --locked --release

# The golden models as target/release/libflitlock_dpi.so.
dpi:
	cargo build --locked --release -p flitlock-dpi
