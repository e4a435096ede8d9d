# Everything built goes outside the checkout, which R CMD build copies whole.
BUILD ?= $(HOME)/.cache/escortr/$(notdir $(CURDIR))
CARGO_ARGS = --manifest-path src/rust/Cargo.toml --locked

export ESCORTR_TARGET_DIR = $(BUILD)/cargo
export CARGO_TARGET_DIR = $(ESCORTR_TARGET_DIR)
export R_LIBS := $(BUILD)/library$(if $(R_LIBS),:$(R_LIBS))
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo test setup install document lint test-rust test-r test-browser check release
.PHONY: test-current check-target test-arm case-studies
.NOTPARALLEL:

demo:
	tools/setup.sh run
	$(MAKE) install
	Rscript tools/demo.R

test: setup install lint test-rust check test-browser

setup:
	tools/setup.sh run check develop

install:
	mkdir -p "$(BUILD)/library"
	R CMD INSTALL --library="$(BUILD)/library" $(INSTALL_FLAGS) .

# Writes R/extendr-wrappers.R, NAMESPACE and man/.
document:
	$(MAKE) install INSTALL_FLAGS="--libs-only --no-test-load"
	Rscript tools/document.R "$(BUILD)/library"

lint:
	cargo fmt --manifest-path src/rust/Cargo.toml --all --check
	cargo check $(CARGO_ARGS)
	cargo clippy $(CARGO_ARGS) --all-targets -- --deny warnings
	Rscript tools/lint.R
	Rscript tools/check-layers.R

test-rust:
	cargo test $(CARGO_ARGS) --release $(FILTER)

# These two need Rust's standard library for the target: `rustup target add` it.
TARGET ?= aarch64-apple-darwin
check-target:
	cargo check $(CARGO_ARGS) --package escortr-core --package escortr-files --target $(TARGET)

# Runs the NEON code on another processor, with Debian's qemu-user and gcc-aarch64-linux-gnu.
test-arm:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	cargo test $(CARGO_ARGS) --release --package escortr-core --no-fail-fast \
		--target aarch64-unknown-linux-gnu $(FILTER)

# Tests the installed package. FILTER picks test files by name.
test-r:
	Rscript -e 'testthat::test_local(filter = "$(or $(FILTER),.)", load_package = "installed", reporter = "summary")'

# Drives the installed app in Chromium. ESCORTR_SCREENSHOTS names a folder for pictures of it.
test-browser:
	Rscript -e 'testthat::test_dir("tests/browser", reporter = "summary")'

# Writes the two vignettes on real data, which ESCORTR_REFERENCE_DIR holds, and the README's picture.
case-studies:
	Rscript tools/case-studies.R

# With REQUIRE_SUGGESTS=true, a missing suggested package is an error and skips no test.
check:
	tools/check.sh "$(BUILD)/check" $(or $(REQUIRE_SUGGESTS),false)

# R CMD check on Debian 13, which is installed under BUILD with debootstrap. It needs root or sudo.
test-current:
	tools/setup.sh current
	tools/test-current.sh "$(BUILD)/debian-13"

# The tarball for CRAN, with its crates.
release:
	mkdir -p "$(BUILD)/release"
	Rscript tools/release.R "$(BUILD)/release"
