export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo test lint

demo:
	@scripts/setup build browser
	cargo run --locked --quiet -- demo

test:
	@scripts/setup build browser
	cargo test --locked

lint:
	@scripts/setup build node
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	npm ci --no-audit --no-fund
	npm run check
