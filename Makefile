VERSION = 1.0.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# Set both to keep a second build, such as one with a sanitizer, beside the usual one.
BUILD ?= build
PROGRAM ?= aggr

AGGR_CFLAGS = -std=gnu11 -Wall -Wextra -pthread -D_GNU_SOURCE -DAGGR_VERSION='"$(VERSION)"' -I. -I$(BUILD)
AGGR_LIBS = -ljansson -lm
COMPILE = $(CC) $(AGGR_CFLAGS) $(CPPFLAGS) $(CFLAGS)

SOURCES = expr.c window.c group.c $(wildcard $(addsuffix /*.c,cli stream sink window expr agg json base))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

$(PROGRAM): $(BUILD)/aggr.o $(BUILD)/libaggr.a
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(AGGR_LIBS) $(LDLIBS)

$(BUILD)/libaggr.a: $(OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/sink/step.o: $(BUILD)/step_runner.inc
$(BUILD)/step_runner.inc: sink/step_runner.js
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/tests/unit/%: tests/unit/%.c $(BUILD)/libaggr.a
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LDFLAGS) -o $@ $< $(BUILD)/libaggr.a $(AGGR_LIBS) $(LDLIBS)

clean:
	rm -rf build aggr

.PHONY: clean
.DELETE_ON_ERROR:
-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
