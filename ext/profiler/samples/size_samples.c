#include "samples/size_samples.h"

#include "os/pages.h"
#include "storage/recordings.h"
#include "vm/gc.h"

static _Atomic uint64_t heap, due_at;

void size_samples_note_heap(void)
{
    if (recordings.demands.timeline) STORE(heap, vm_gc_heap_bytes());
}

void size_samples_take(uint64_t now)
{
    if (!recordings.demands.timeline || now < LOAD(due_at) || !sampler_try_lock()) return;

    STORE(due_at, now + SIZE_TRACK_LEAST_STEP);
    struct size_reading reading = {.at = now, .heap = LOAD(heap)};
    for (struct recording *each = NULL; (each = recordings_next(each));) {
        if (!each->options.timeline || now < each->samples.sizes.due_at) continue;
        if (!reading.resident) reading.resident = os_resident().all;
        if (reading.resident) size_track_add(&each->samples.sizes, reading);
    }
    sampler_unlock();
}
