// Ruby gives up the GVL for each system call, a dozen times for one file written safely. On a busy
// server each of those disturbs the requests, and the writer then queues behind all of them.
// Ruby 3.4 gives it up for each entry of a listing too: seconds for twenty, beside one busy thread.
#include "binding/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ruby/thread.h>
#include <stdio.h>
#include <unistd.h>

#include "binding/disk_excess.h"
#include "binding/tables/tables.h"
#include "pprof/encode.h"

// Without it, a folder must be readable to be written to.
#ifndef O_PATH
#define O_PATH O_RDONLY
#endif

struct file {
    const struct profile *profile;
    struct blobs notes;
};

// Ruby objects may move while the GVL is released, so this holds copies.
struct batch {
    VALUE folder_text, entries;
    struct vec folder;
    struct vec names; // each ends in a NUL
    struct vec files; // in step with the names, when they are to be written
    struct vec glob;
    struct disk_limits limits;
    uint32_t kept;
    int error; // the first
};

static void note_error(struct batch *batch, int error)
{
    if (!batch->error) batch->error = error;
}

static void append_text(struct vec *texts, VALUE text)
{
    const char *bytes = StringValueCStr(text);
    if (!vec_append(texts, bytes, RSTRING_LEN(text) + 1)) rb_memerror();
}

static const char *next_name(const struct batch *batch, const char *name)
{
    const char *next = name ? name + strlen(name) + 1 : batch->names.items;
    return next && next < batch->names.items + batch->names.count ? next : NULL;
}

static int write_bytes(int file, const struct vec *bytes)
{
    for (size_t done = 0; done < bytes->count;) {
        ssize_t written = write(file, bytes->items + done, bytes->count - done);
        if (written < 0 && errno != EINTR) return errno;
        if (written > 0) done += written;
    }
    return 0;
}

// Readers see the whole file or none.
static int replace_file(int folder, const char *name, const struct vec *bytes)
{
    char partial[NAME_MAX + 1];
    if (snprintf(partial, sizeof partial, ".%s.tmp", name) > NAME_MAX) return ENAMETOOLONG;
    int file = openat(folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return errno;

    int error = write_bytes(file, bytes);
    if (close(file) != 0 && !error) error = errno;
    if (!error && renameat(folder, partial, folder, name) != 0) error = errno;
    if (error) unlinkat(folder, partial, 0);
    return error;
}

static int write_profile(int folder, const char *name, const struct profile *profile,
                         const struct blobs *notes)
{
    struct vec bytes;
    vec_init(&bytes, 1, heap_allocator);
    int error = pprof_encode(profile, notes, &bytes) ? replace_file(folder, name, &bytes) : ENOMEM;
    vec_free(&bytes);
    return error;
}

void disk_write_profile(const char *folder, const char *name, const struct profile *profile,
                        const struct blobs *notes)
{
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    write_profile(descriptor, name, profile, notes);
    close(descriptor);
}

static void *write_files(void *data)
{
    struct batch *batch = data;
    int folder = open(batch->folder.items, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        note_error(batch, errno);
        return NULL;
    }
    const struct file *file = (const struct file *)batch->files.items;
    for (const char *name = next_name(batch, NULL); name; name = next_name(batch, name), file++)
        note_error(batch, write_profile(folder, name, file->profile, &file->notes));
    close(folder);
    return NULL;
}

static void *list_files(void *data)
{
    struct batch *batch = data;
    DIR *listing = opendir(batch->folder.items);
    if (!listing) {
        note_error(batch, errno);
        return NULL;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!vec_append(&batch->names, entry->d_name, strlen(entry->d_name) + 1))
            note_error(batch, ENOMEM);
    closedir(listing);
    return NULL;
}

static void *find_excess(void *data)
{
    struct batch *batch = data;
    note_error(batch,
               disk_excess(batch->folder.items, &batch->limits, &batch->names, &batch->kept));
    return NULL;
}

static void prepare_file(struct batch *batch, VALUE entry)
{
    Check_Type(entry, T_ARRAY);
    VALUE notes = rb_ary_entry(entry, 2);
    Check_Type(notes, T_ARRAY);
    append_text(&batch->names, rb_ary_entry(entry, 0));

    struct file *file = vec_append(&batch->files, NULL, 1);
    if (!file) rb_memerror();
    blobs_init(&file->notes);
    file->profile = tables_profile(rb_obj_freeze(rb_ary_entry(entry, 1)));
    for (long index = 0; index < RARRAY_LEN(notes); index++) {
        VALUE text = RARRAY_AREF(notes, index);
        Check_Type(text, T_STRING);
        uint32_t id;
        if (!blobs_intern(&file->notes, RSTRING_PTR(text), RSTRING_LEN(text), &id)) rb_memerror();
    }
}

// Goes on after a failure, and raises the first at the end.
static void without_gvl(struct batch *batch, void *(*work)(void *))
{
    append_text(&batch->folder, batch->folder_text);
    rb_thread_call_without_gvl(work, batch, NULL, NULL);
    if (batch->error) rb_syserr_fail_str(batch->error, batch->folder_text);
}

static VALUE write_batch(VALUE data)
{
    struct batch *batch = (struct batch *)data;
    Check_Type(batch->entries, T_ARRAY);
    for (long index = 0; index < RARRAY_LEN(batch->entries); index++)
        prepare_file(batch, RARRAY_AREF(batch->entries, index));
    without_gvl(batch, write_files);
    return Qnil;
}

static VALUE names_of(const struct batch *batch)
{
    VALUE names = rb_ary_new();
    for (const char *name = next_name(batch, NULL); name; name = next_name(batch, name))
        rb_ary_push(names, rb_utf8_str_new_cstr(name));
    return names;
}

static VALUE list_batch(VALUE data)
{
    struct batch *batch = (struct batch *)data;
    without_gvl(batch, list_files);
    return names_of(batch);
}

static VALUE excess_batch(VALUE data)
{
    struct batch *batch = (struct batch *)data;
    append_text(&batch->glob, rb_ary_entry(batch->entries, 0));
    batch->limits = (struct disk_limits){batch->glob.items, NUM2LL(rb_ary_entry(batch->entries, 1)),
                                         NUM2DBL(rb_ary_entry(batch->entries, 2))};
    without_gvl(batch, find_excess);
    return rb_assoc_new(UINT2NUM(batch->kept), names_of(batch));
}

static VALUE free_batch(VALUE data)
{
    struct batch *batch = (struct batch *)data;
    for (size_t index = 0; index < batch->files.count; index++)
        blobs_free(&((struct file *)vec_at(&batch->files, index))->notes);
    vec_free(&batch->files);
    vec_free(&batch->names);
    vec_free(&batch->folder);
    vec_free(&batch->glob);
    return Qnil;
}

static VALUE run(VALUE (*body)(VALUE), VALUE folder, VALUE entries)
{
    Check_Type(folder, T_STRING);
    struct batch batch = {.folder_text = folder, .entries = entries};
    vec_init(&batch.folder, 1, heap_allocator);
    vec_init(&batch.glob, 1, heap_allocator);
    vec_init(&batch.names, 1, heap_allocator);
    vec_init(&batch.files, sizeof(struct file), heap_allocator);
    return rb_ensure(body, (VALUE)&batch, free_batch, (VALUE)&batch);
}

// Each entry is a file's name, its Tables and its comments.
static VALUE disk_write(VALUE module, VALUE folder, VALUE entries)
{
    return run(write_batch, folder, entries);
}

static VALUE disk_list(VALUE module, VALUE folder)
{
    return run(list_batch, folder, Qnil);
}

// The count and the names of disk_excess.
static VALUE disk_find_excess(VALUE module, VALUE folder, VALUE glob, VALUE bytes, VALUE since)
{
    return run(excess_batch, folder, rb_ary_new_from_args(3, glob, bytes, since));
}

// Locks or unlocks a whole file; false if another process has it. Unlike File#flock, which Ruby
// offers, this keeps apart processes that have inherited one descriptor.
static VALUE disk_set_lock(VALUE module, VALUE descriptor, VALUE locked)
{
    struct flock whole = {.l_type = RTEST(locked) ? F_WRLCK : F_UNLCK, .l_whence = SEEK_SET};
    if (fcntl(NUM2INT(descriptor), F_SETLK, &whole) == 0) return Qtrue;
    if (errno != EAGAIN && errno != EACCES) rb_sys_fail("fcntl");
    return Qfalse;
}

void disk_define(VALUE module)
{
    VALUE disk = rb_define_module_under(module, "Disk");
    rb_define_singleton_method(disk, "write", disk_write, 2);
    rb_define_singleton_method(disk, "list", disk_list, 1);
    rb_define_singleton_method(disk, "excess", disk_find_excess, 4);
    rb_define_singleton_method(disk, "set_lock", disk_set_lock, 2);
    rb_funcall(module, rb_intern("private_constant"), 1, ID2SYM(rb_intern("Disk")));
}
