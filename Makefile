export PATH := $(PATH):$(HOME)/.cargo/bin:$(CURDIR)/target/temporal/bin

# Tests spend half of their time waiting for a browser, so more of them run than there are cores.
export RUST_TEST_THREADS ?= $(shell echo $$(( $$(getconf _NPROCESSORS_ONLN) * 3 / 2 )))

.PHONY: demo test test-fleet lint release bench soak check-peers check-model animation

demo:
	@scripts/setup build browser
	cargo run --locked --quiet -- demo

test:
	@scripts/setup build browser display
	cargo test --locked --features "$(FEATURES)" --lib --test architecture --test released --test portable --test all
	cargo test --locked --features "$(FEATURES)" --doc

test-fleet:
	@scripts/setup build browser temporal
	cargo test --locked --features fleet --test fleet

lint:
	@scripts/setup build node
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings
	npm ci --no-audit --no-fund
	npm run check

release:
	@scripts/setup build browser node
	cargo build --locked --release
	npm ci --prefix bench --no-audit --no-fund

bench: release
	@scripts/setup python
	cargo run --locked --release --quiet --example match_speed
	node bench/speed.mjs

soak: release
	node bench/soak.mjs

check-peers: release
	node bench/peers.mjs

check-model: release
	node bench/model.mjs

animation: release
	node bench/animation.mjs
