# `make run` and `make test` are all that a fresh machine needs, beside Rust and a C++ compiler.

FLITLOCK := target/release/flitlock
CORE_BLOCKS := rr_arbiter matrix_arbiter allocator exchange_buffer reservation_engine recn_cam

# The binary must land in target/, from where it finds the tools in .tools/.
export CARGO_TARGET_DIR := target

.PHONY: run test lint bench signoff tools build

# The core blocks and a 64-node fat-tree in lockstep. Only --audit needs Yosys.
run: build
	@scripts/tool verilator >/dev/null
	-@scripts/tool yosys >/dev/null
	$(FLITLOCK) cosim --rtl-dir rtl $(CORE_BLOCKS) websearch

test: build tools
	cargo test --locked

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	scripts/lint

bench:
	@scripts/tool verilator >/dev/null
	cargo bench --locked --bench speed

# What takes too long for every commit.
signoff: test
	scripts/signoff

tools:
	@scripts/tool verilator yosys nextpnr sby >/dev/null

build:
	cargo build --locked --release
