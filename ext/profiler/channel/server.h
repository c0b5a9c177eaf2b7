// The listening side of the channel, on a native thread, so that it answers while the GVL is held.
// It admits only the process's own user, answers a request for stacks itself, and keeps any other
// request unread until Ruby takes it. There is one in a process, and a fork's child begins with
// none.
#ifndef PROFILER_CHANNEL_SERVER_H
#define PROFILER_CHANNEL_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_CONNECTIONS = 32 };

// Called on the server's thread.
struct server_hooks {
    // Answers with server_send.
    bool (*send_threads)(int connection);
    // Says whether there is a new request to take. True asks to be called again soon.
    bool (*wake)(bool news);
};

// Serves a copy of the listening socket. Sets errno on failure.
bool server_start(int socket, const struct server_hooks *hooks);

// A connection with a request of this kind waiting on it, which the caller now owns, or -1.
int server_take(uint8_t *kind);

// False when the client has gone, or has not taken the message within a few seconds.
bool server_send(int connection, uint8_t kind, const char *body, size_t length);

#endif
