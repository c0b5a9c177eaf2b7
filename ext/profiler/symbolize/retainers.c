#include "symbolize/retainers.h"

#include "symbolize/label_sets.h"
#include "symbolize/sampled_objects.h"

struct retained {
    uint64_t key;
    uint64_t path;
};

static bool index_by_key(struct retainers *retainers, VALUE sampled)
{
    table_init(&retainers->paths, sizeof(uint64_t), sizeof(struct retained), heap_allocator);
    for (long index = 0; index < sampled_count(sampled); index++) {
        uint64_t key = sampled_at(sampled, index, SAMPLED_KEY);
        uint32_t id = table_intern(&retainers->paths, &key);
        if (id == 0) return false;
        ((struct retained *)table_at(&retainers->paths, id))->path =
            retainers->walk.findings[index].path;
    }
    return true;
}

void retainers_find(struct retainers *retainers, struct recording *recording)
{
    VALUE sampled = sampled_objects(recording);
    if (sampled_count(sampled) == 0) return;

    enum walk_status status = heap_walk_run(&retainers->walk, sampled, sampled_count(sampled));
    retainers->found = status == WALK_DONE && index_by_key(retainers, sampled);
    // A stale word on this stack may keep the Array, which must not then keep the objects.
    rb_ary_clear(sampled);
    if (retainers->found) return;

    retainers_free(retainers);
    sampler_lock();
    recording->samples.warnings |= WARNING_NO_RETAINERS;
    sampler_unlock();
}

void retainers_free(struct retainers *retainers)
{
    heap_walk_free(&retainers->walk);
    if (retainers->paths.key_size) table_free(&retainers->paths);
    retainers->found = false;
}

uint32_t retainers_label(const struct retainers *retainers, uint64_t key, struct profile *profile,
                         uint32_t label_set)
{
    uint32_t id = table_find(&retainers->paths, &key);
    uint32_t path = id ? (uint32_t)((struct retained *)table_at(&retainers->paths, id))->path : 0;
    char text[LONGEST_LABEL_VALUE];
    struct label retainer = {profile_cstring(profile, "retainer")};
    retainer.text =
        path ? profile_string(profile, text,
                              paths_text(&retainers->walk.paths, path, text, sizeof text))
             : profile_cstring(profile, "(no root)");
    if (profile->failed) return 0;

    struct label labels[MOST_SAMPLE_LABELS + 1] = {retainer};
    size_t count = 1, others;
    const struct label *other = profile_labels_at(profile, label_set, &others);
    for (; others > 0; others--, other++)
        if (other->key != retainer.key) labels[count++] = *other;
    return profile_label_set(profile, labels, count);
}
