#include "samples/event_samples.h"

#include "samples/stack_walk.h"

bool event_samples_wanted(VALUE kind, VALUE chain)
{
    for (struct recording *each = recordings_recipients(chain); each; each = each->next_recipient)
        if (options_want_event(&each->options, kind)) return true;
    return false;
}

static bool admit(struct recording *recording, const struct open_event *event)
{
    return event_names_admit(&recording->samples.event_names, event->kind, event->name_hash,
                             event->most_names);
}

static uint32_t unknown_stack(void)
{
    return stack_table_push_mark(&recordings.stacks, 0, MARK_NOT_SAMPLED);
}

bool event_samples_begin(struct open_event *event, struct thread *thread, VALUE chain)
{
    struct sample sample;
    struct walk walk;
    if (!sample_begin(&sample, thread->identity, chain)) return false;

    bool walked = stack_walk_own(&sample, thread, &walk);
    event->identity = thread->identity;
    event->site = sample_site(&sample, walked ? walk.stack : unknown_stack());
    sample_share_growth(&sample);

    const struct previous_stack *previous = &thread->previous;
    if (walked && !previous->truncated) event->depth = previous->frames.count;
    if (walked && event->frames)
        vec_append(event->frames, previous->frames.items, previous->frames.count);

    bool admitted = false;
    for (struct recording *each = sample.recipients; each; each = each->next_recipient)
        if (!NIL_P(event->name) && options_want_event(&each->options, event->kind))
            admitted |= admit(each, event);
    return admitted;
}

static uint32_t first_stack(const struct open_event *event, const struct sample *sample,
                            struct thread *thread)
{
    struct walk walk;
    if (event->site.generation == recordings.generation) return event->site.stack;
    if (!event->frames)
        return thread && stack_walk_own(sample, thread, &walk) ? walk.stack : unknown_stack();
    if (event->frames->count == 0) return unknown_stack();

    uint32_t node = event->depth ? 0 : stack_table_push_mark(&recordings.stacks, 0, MARK_TRUNCATED);
    for (uint32_t index = 0; index < event->frames->count; index++) {
        const struct previous_frame *frame = vec_at(event->frames, index);
        node = stack_table_push(&recordings.stacks, node, frame->line > 0 ? frame->line : 0,
                                frame->handle);
    }
    return node;
}

static bool is_inside_own_kind(const struct open_event *event)
{
    FOR_OPEN_SCOPES (scope, event->site.origin.scope)
        if (scope_at(scope)->kind == SCOPE_EVENT && scope_at(scope)->labels.key == event->kind)
            return true;
    return false;
}

void event_samples_end(struct open_event *event, struct thread *thread, uint64_t now)
{
    struct sample sample;
    if (!sample_begin(&sample, event->identity, event->site.origin.scope)) return;

    // An async query ran on another thread, at another time, and brings its duration with it.
    bool async = event->flags & EVENT_ASYNC;
    uint64_t time = async ? event->duration : now - event->began_at;
    uint64_t values[MEASURES] = {[EVENT_COUNT] = 1, [EVENT_TIME] = time};
    uint32_t stack = first_stack(event, &sample, thread);
    struct context context = {event->identity, event->site.origin, Qnil,       Qnil, Qnil,
                              STATE_NONE,      event->flags,       event->kind};
    for (struct recording *each = sample.recipients; each; each = each->next_recipient) {
        if (!options_want_event(&each->options, event->kind) || each->began_at > event->began_at)
            continue;

        context.event_name = admit(each, event) ? event->name : 0;
        struct entry_key key = sample_key(&sample, stack, &context);
        uint32_t entry = sample_add(each, &key, values);
        event_names_count(&each->samples.event_names, event->kind,
                          is_inside_own_kind(event) ? 0 : time);
        if (each->options.timeline && !async)
            sample_add_to_timeline(each, entry, least(time, beyond(now, each->samples.started_at)),
                                   now);
    }
    sample_share_growth(&sample);
}
