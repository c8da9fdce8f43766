VERSION = 2.0.0
PREFIX ?= /usr/local
ifeq ($(origin CFLAGS),undefined)
CFLAGS := -O2 -g
LTO := $(shell packaging/lto-flag '$(CC)')
endif
# Set both to keep a second build, such as one with a sanitizer, beside the usual one.
BUILD ?= build
PROGRAM ?= aggr

FOLDERS = cli compile run store input record sink row report window expr agg json time number base
SOURCES = expr.c window.c group.c $(wildcard $(FOLDERS:=/*.c))
AGGR_CFLAGS = -std=gnu11 -Wall -Wextra -pthread -D_GNU_SOURCE -DAGGR_VERSION='"$(VERSION)"' -I. -I$(BUILD)
AGGR_LIBS = -ljansson -lpcre2-8 -lutf8proc -lisal -lzstd -llzma -lbz2 -lyaml -lm
COMPILE = $(CC) $(AGGR_CFLAGS) $(CPPFLAGS) $(CFLAGS)
UNDER_TEST = AGGR_PROGRAM='$(abspath $(PROGRAM))' AGGR_BUILD='$(abspath $(BUILD))'
programs_in = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/*.c))

# Each step prints one short line. V=1 shows the commands, and -s nothing.
ifneq ($(V),1)
.SILENT:
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '$(1)')
endif

# One goal, with or without deps, uses all cores. Several goals, as in `make clean check`, keep their order.
ifeq ($(MAKELEVEL)$(word 2,$(filter-out deps,$(MAKECMDGOALS))),0)
MAKEFLAGS += -j$(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
endif
DEPS_FIRST = $(filter deps,$(MAKECMDGOALS))

# Only the program is optimised as a whole. For the unit tests that would mean compiling most of it a dozen times.
$(PROGRAM): $(patsubst %.c,$(BUILD)/$(if $(LTO),whole/)%.o,aggr.c $(SOURCES))
	$(call say,link $@)
	$(COMPILE) $(LTO) $(LDFLAGS) -o $@ $^ $(AGGR_LIBS) $(LDLIBS)

$(BUILD)/libaggr.a: $(SOURCES:%.c=$(BUILD)/%.o)
	rm -f $@
	$(AR) qcs $@ $^

define compile_object
	$(call say,cc   $<)
	mkdir -p $(@D)
	$(COMPILE) $(1) -MMD -MP -c -o $@ $<
endef

$(BUILD)/whole/%.o: %.c | $(BUILD)/libraries-found
	$(call compile_object,$(LTO))

$(BUILD)/%.o: %.c | $(BUILD)/libraries-found
	$(call compile_object)

# Unit tests, fuzz targets and the benchmark's tools
$(BUILD)/%: %.c $(BUILD)/libaggr.a
	$(call say,cc   $<)
	mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LDFLAGS) -o $@ $< $(BUILD)/libaggr.a $(AGGR_LIBS) $(LDLIBS)

$(BUILD)/libraries-found: | $(DEPS_FIRST)
	packaging/check-libraries $(CC) $(CPPFLAGS) $(CFLAGS)
	mkdir -p $(@D) && touch $@

$(BUILD)/sink/step.o $(BUILD)/whole/sink/step.o: $(BUILD)/step_runner.inc
$(BUILD)/step_runner.inc: sink/step_runner.js
	mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

deps:
	packaging/install-deps build $(MAKECMDGOALS)

demo: $(PROGRAM)
	PATH='$(dir $(abspath $(PROGRAM)))':"$$PATH" examples/demo

install: $(PROGRAM)
	$(UNDER_TEST) packaging/install-files add "$(DESTDIR)$(PREFIX)"

uninstall:
	packaging/install-files remove "$(DESTDIR)$(PREFIX)"

clean:
	rm -rf $(BUILD) $(PROGRAM) aggr-static aggr-$(VERSION).tar.gz aggr_$(VERSION)_*.deb

# The rest is for developers: see docs/development.md.

test-programs: $(PROGRAM) $(call programs_in,tests/unit)

check: test-programs
	$(UNDER_TEST) tests/run $(TESTS)

check-readers: $(PROGRAM)
	$(UNDER_TEST) tests/run tests/readers

check-spark: $(PROGRAM)
	$(UNDER_TEST) tests/run tests/spark

lint: $(BUILD)/step_runner.inc | $(DEPS_FIRST)
	.ci/lint $(AGGR_CFLAGS)

other-systems: $(BUILD)/step_runner.inc | $(DEPS_FIRST)
	.ci/other-systems $(AGGR_CFLAGS)

bench: $(PROGRAM) $(call programs_in,bench)
	$(UNDER_TEST) bench/run $(ROWS)

fuzz-programs: $(call programs_in,tests/fuzz)

fuzz: | $(DEPS_FIRST)
	$(MAKE) fuzz-programs CC=clang BUILD=$(BUILD)/fuzz LDFLAGS=-fsanitize=fuzzer \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	AGGR_BUILD='$(abspath $(BUILD))/fuzz' tests/fuzz/run $(TARGETS)

dist:
	git archive --prefix=aggr-$(VERSION)/ -o aggr-$(VERSION).tar.gz HEAD

deb: | $(DEPS_FIRST)
	+packaging/make-deb $(VERSION) $(BUILD)/deb

static: $(BUILD)/static/libisal.a
	$(MAKE) --no-print-directory BUILD=$(BUILD)/static PROGRAM=aggr-static CPPFLAGS='$(CPPFLAGS) -DAGGR_STATIC' \
	    LDFLAGS='$(LDFLAGS) -static -s -L$(BUILD)/static'

$(BUILD)/static/libisal.a: | $(DEPS_FIRST)
	mkdir -p $(@D)
	packaging/static-isal $@ $(CC)

.PHONY: deps demo install uninstall clean test-programs check check-readers check-spark lint other-systems \
    bench fuzz-programs fuzz dist deb static
.DELETE_ON_ERROR:
-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/tests/*/*.d $(BUILD)/whole/*/*.d)
