// The channel's native side, against random bytes in random pieces, and crowds.
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "channel/request.h"
#include "channel/server.h"
#include "check.h"

enum { PATIENCE = 60000, LONGEST = 64 }; // milliseconds, and bytes

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static char folder[] = "/tmp/profiler-channel-XXXXXX";

static bool send_threads(int connection)
{
    return server_send(connection, KIND_THREADS, "ok", 2);
}

static bool wake(bool news)
{
    return false;
}

static void start_server(void)
{
    static const struct server_hooks hooks = {send_threads, wake};
    CHECK(mkdtemp(folder));
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(fd, (const struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(fd, 2 * MOST_CONNECTIONS) == 0);
    CHECK(server_start(fd, &hooks));
    close(fd);
}

static int dial(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(connect(fd, (const struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

// Fewer than `length` bytes means that the other side has closed.
static size_t read_up_to(int fd, uint8_t *bytes, size_t length)
{
    size_t done = 0;
    for (ssize_t count = 1; done < length && count > 0; done += count > 0 ? (size_t)count : 0) {
        CHECK(poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE) == 1);
        count = read(fd, bytes + done, length - done);
    }
    return done;
}

// The kind of the next answer, or 0 at the end.
static uint8_t next_answer(int fd)
{
    uint8_t header[HEADER_BYTES], body[256];
    if (read_up_to(fd, header, sizeof header) < sizeof header) return 0;
    CHECK(read_up_to(fd, body, header[HEADER_BYTES - 1]) == header[HEADER_BYTES - 1]);
    return header[0];
}

static int take(uint8_t *kind)
{
    for (int waited = 0; waited < 10 * PATIENCE; waited++) {
        int fd = server_take(kind);
        if (fd >= 0) return fd;
        usleep(100);
    }
    return -1;
}

// Whole requests, with a few bytes changed.
static size_t random_input(uint8_t *bytes)
{
    size_t length = random_below(LONGEST);
    for (size_t at = 0; at < length; at++) {
        bytes[at] = at % HEADER_BYTES ? 0 : KIND_NATIVE_STACKS;
        if (random_below(30) == 0) bytes[at] = (uint8_t)random_below(256);
    }
    return length;
}

static void send_in_pieces(int fd, const uint8_t *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        size_t piece = 1 + random_below((uint32_t)(length - done));
        if (write(fd, bytes + done, piece) < 0) break;
        done += piece;
    }
    shutdown(fd, SHUT_WR);
}

static void check_ruby_gets(const uint8_t *bytes, size_t length)
{
    uint8_t kind, rest[LONGEST];
    int taken = take(&kind);
    CHECK(taken >= 0 && kind == bytes[0]);
    CHECK(read_up_to(taken, rest, sizeof rest) == length && memcmp(rest, bytes, length) == 0);
    close(taken);
}

static void test_any_bytes_get_their_answers_and_ruby_gets_the_rest_unread(void)
{
    static const uint8_t WHOLE[HEADER_BYTES] = {KIND_NATIVE_STACKS};
    for (int round = 0; round < 2000; round++) {
        uint8_t bytes[LONGEST];
        size_t length = random_input(bytes), at = 0;
        int fd = dial();
        send_in_pieces(fd, bytes, length);

        for (; at + HEADER_BYTES <= length && !memcmp(bytes + at, WHOLE, HEADER_BYTES);
             at += HEADER_BYTES)
            CHECK(next_answer(fd) == KIND_THREADS);
        size_t rest = length - at;
        if (rest > 0 && bytes[at] != KIND_NATIVE_STACKS)
            check_ruby_gets(bytes + at, rest);
        else if (memcmp(bytes + at, WHOLE, rest < HEADER_BYTES ? rest : HEADER_BYTES) != 0)
            CHECK(next_answer(fd) == KIND_ERROR);
        CHECK(next_answer(fd) == 0);
        close(fd);
    }
}

static void test_a_crowd_is_refused_and_those_inside_are_still_served(void)
{
    int inside[MOST_CONNECTIONS];
    for (int index = 0; index < MOST_CONNECTIONS; index++) {
        inside[index] = dial();
        CHECK(write(inside[index], "?", 1) == 1); // so that it waits for Ruby, with no time limit
    }
    int late = dial();
    CHECK(next_answer(late) == KIND_ERROR);
    CHECK(next_answer(late) == 0);
    close(late);

    for (int index = 0; index < MOST_CONNECTIONS; index++) {
        uint8_t kind;
        int taken = take(&kind);
        CHECK(taken >= 0 && kind == '?');
        close(taken);
    }
    for (int index = 0; index < MOST_CONNECTIONS; index++) close(inside[index]);
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    start_server();
    test_any_bytes_get_their_answers_and_ruby_gets_the_rest_unread();
    test_a_crowd_is_refused_and_those_inside_are_still_served();
    unlink(address.sun_path);
    rmdir(folder);
    return 0;
}
