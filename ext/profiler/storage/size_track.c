#include "storage/size_track.h"

enum { MOST_READINGS = 512 };

void size_track_init(struct size_track *track, allocator allocate)
{
    *track = (struct size_track){.step = SIZE_TRACK_LEAST_STEP};
    vec_init(&track->readings, sizeof(struct size_reading), allocate);
}

void size_track_free(struct size_track *track)
{
    vec_free(&track->readings);
}

// The larger of each pair stays, so no peak is lost.
static void thin(struct size_track *track)
{
    struct size_reading *all = vec_at(&track->readings, 0);
    track->readings.count /= 2;
    for (size_t index = 0; index < track->readings.count; index++) {
        const struct size_reading *pair = &all[2 * index];
        all[index] = pair[pair[1].resident >= pair[0].resident];
    }
    track->step *= 2;
}

void size_track_add(struct size_track *track, struct size_reading reading)
{
    if (track->readings.count == MOST_READINGS) thin(track);
    vec_append(&track->readings, &reading, 1);
    track->due_at = reading.at + track->step;
}

bool size_track_copy(struct size_track *to, const struct size_track *from)
{
    const struct vec *readings = &from->readings;
    return readings->count == 0 || vec_append(&to->readings, readings->items, readings->count);
}
