# `make run` and `make test` are all that a fresh machine needs, beside Rust and a C++ compiler.

FLITLOCK := target/release/flitlock
CORE_BLOCKS := rr_arbiter matrix_arbiter allocator exchange_buffer reservation_engine recn_cam

# The binary must land in target/, from where it finds the tools in .tools/.
export CARGO_TARGET_DIR := target

.PHONY: run test lint bench signoff tools build dpi

# The core blocks and a 64-node fat-tree in lockstep. Only --audit needs Yosys.
run: build
	@scripts/tool verilator >/dev/null
	-@scripts/tool yosys >/dev/null
	$(FLITLOCK) cosim --rtl-dir rtl $(CORE_BLOCKS) websearch

test: build tools
	FLITLOCK_CACHE="$$PWD/target/tmp/build cache" cargo test --locked --workspace

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/lint

bench:
	@scripts/tool verilator >/dev/null
	cargo bench --locked --bench speed

# What takes too long for every commit.
signoff: export FLITLOCK_SIGNOFF := 1
signoff: test
	scripts/signoff

tools:
	@scripts/tool verilator yosys nextpnr sby iverilog >/dev/null

build:
	cargo build --locked --release

# The golden models as target/release/libflitlock_dpi.so.
dpi:
	cargo build --locked --release -p flitlock-dpi
