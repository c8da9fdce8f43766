VERSION = 1.0.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# Set both to keep a second build, such as one with a sanitizer, beside the usual one.
BUILD ?= build
PROGRAM ?= aggr

AGGR_CFLAGS = -std=gnu11 -Wall -Wextra -pthread -D_GNU_SOURCE -DAGGR_VERSION='"$(VERSION)"' -I. -I$(BUILD)
AGGR_LIBS = -ljansson -lm
COMPILE = $(CC) $(AGGR_CFLAGS) $(CPPFLAGS) $(CFLAGS)
UNDER_TEST = AGGR_PROGRAM='$(abspath $(PROGRAM))' AGGR_BUILD='$(abspath $(BUILD))'

SOURCES = expr.c window.c group.c $(wildcard $(addsuffix /*.c,cli stream sink window expr agg json base))
programs_in = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/*.c))

$(PROGRAM): $(BUILD)/aggr.o $(BUILD)/libaggr.a
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(AGGR_LIBS) $(LDLIBS)

$(BUILD)/libaggr.a: $(SOURCES:%.c=$(BUILD)/%.o)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/libraries-found:
	@packaging/check-libraries $(CC) $(CPPFLAGS) $(CFLAGS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/sink/step.o: $(BUILD)/step_runner.inc
$(BUILD)/step_runner.inc: sink/step_runner.js
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

# Unit tests, fuzz targets and the benchmark's tools
$(BUILD)/%: %.c $(BUILD)/libaggr.a
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LDFLAGS) -o $@ $< $(BUILD)/libaggr.a $(AGGR_LIBS) $(LDLIBS)

deps:
	@packaging/install-deps build $(filter check check-spark fuzz deb lint,$(MAKECMDGOALS))
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

demo: $(PROGRAM)
	@PATH='$(dir $(abspath $(PROGRAM)))':"$$PATH" examples/demo

test-programs: $(PROGRAM) $(call programs_in,tests/unit)

check: test-programs
	$(UNDER_TEST) tests/run $(TESTS)

check-spark: $(PROGRAM)
	$(UNDER_TEST) tests/run tests/spark

lint: $(BUILD)/step_runner.inc
	.ci/lint $(AGGR_CFLAGS)

bench: $(PROGRAM) $(call programs_in,bench)
	@$(UNDER_TEST) bench/run $(ROWS)

fuzz-programs: $(call programs_in,tests/fuzz)

fuzz:
	$(MAKE) fuzz-programs CC=clang BUILD=$(BUILD)/fuzz LDFLAGS=-fsanitize=fuzzer \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	AGGR_BUILD='$(abspath $(BUILD))/fuzz' tests/fuzz/run $(TARGETS)

INSTALLED = $(addprefix "$(DESTDIR)$(PREFIX)"/,bin/aggr share/man/man1/aggr.1 share/bash-completion/completions/aggr \
    share/zsh/site-functions/_aggr share/fish/vendor_completions.d/aggr.fish)

install: $(PROGRAM)
	for file in $(INSTALLED); do install -d "$${file%/*}" || exit; done
	for shell in bash zsh fish; do '$(abspath $(PROGRAM))' --completions $$shell >$(BUILD)/aggr.$$shell || exit; done
	install -m 755 $(PROGRAM) "$(DESTDIR)$(PREFIX)/bin/aggr"
	install -m 644 aggr.1 "$(DESTDIR)$(PREFIX)/share/man/man1/aggr.1"
	install -m 644 $(BUILD)/aggr.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/aggr"
	install -m 644 $(BUILD)/aggr.zsh "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_aggr"
	install -m 644 $(BUILD)/aggr.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/aggr.fish"

uninstall:
	rm -f $(INSTALLED)

dist:
	git archive --prefix=aggr-$(VERSION)/ -o aggr-$(VERSION).tar.gz HEAD

deb: $(PROGRAM)
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR='$(abspath $(BUILD))/deb/debian/aggr' PREFIX=/usr
	packaging/make-deb $(VERSION) $(BUILD)/deb

clean:
	rm -rf $(BUILD) $(PROGRAM) aggr-$(VERSION).tar.gz aggr_$(VERSION)_*.deb

.PHONY: deps demo test-programs check check-spark lint bench fuzz-programs fuzz install uninstall dist deb clean
.DELETE_ON_ERROR:
-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/tests/*/*.d)
