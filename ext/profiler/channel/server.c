#include "channel/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channel/request.h"
#include "os/clock.h"

#define LONGEST_SILENCE (5 * SECOND)
#define LONGEST_SEND (2 * SECOND)

enum { SOON = 5, LATER = 1000 }; // milliseconds

struct connection {
    enum { FREE, READING, FOR_RUBY } state;
    int fd;
    struct request request;
    uint8_t kind;
    uint64_t heard_at;
};

// The mutex covers the states, and is held across a fork, so that the child knows each descriptor
// that it has to close. Only the server's thread touches a connection that is being read.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct connection connections[MOST_CONNECTIONS];
static const struct server_hooks *hooks;
static int listening = -1;
static ino_t listening_inode;

static bool is_passing(int error)
{
    return error == EAGAIN || error == EINTR;
}

static int accept_one(void)
{
    int fd = accept(listening, NULL, NULL);
    if (fd >= 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
    if (fd >= 0) fcntl(fd, F_SETFL, O_NONBLOCK);
    return fd;
}

static bool is_own_user(int fd)
{
#ifdef __APPLE__
    uid_t user;
    gid_t group;
    return getpeereid(fd, &user, &group) == 0 && user == geteuid();
#else
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
#endif
}

// The thread blocks SIGPIPE, with every other signal.
static bool send_all(int fd, const void *bytes, size_t length, uint64_t deadline)
{
    for (size_t done = 0; done < length;) {
        ssize_t sent = write(fd, (const char *)bytes + done, length - done);
        if (sent >= 0)
            done += (size_t)sent;
        else if (!is_passing(errno) || clock_now() > deadline)
            return false;
        else
            poll(&(struct pollfd){fd, POLLOUT}, 1, LATER);
    }
    return true;
}

bool server_send(int connection, uint8_t kind, const char *body, size_t length)
{
    uint8_t header[HEADER_BYTES] = {kind};
    for (int index = 1; index < HEADER_BYTES; index++)
        header[index] = (uint8_t)((uint64_t)length >> 8 * (HEADER_BYTES - 1 - index));
    uint64_t deadline = clock_now() + LONGEST_SEND;
    return send_all(connection, header, sizeof header, deadline) &&
           send_all(connection, body, length, deadline);
}

static void refuse(int fd, const char *reason)
{
    server_send(fd, KIND_ERROR, reason, strlen(reason));
}

// A new socket has room for a refusal, so this never waits. False when accepting failed in a way
// that would come again at once, as when no descriptor is free.
static bool admit(void)
{
    pthread_mutex_lock(&mutex);
    int fd = accept_one();
    bool healthy = fd >= 0 || is_passing(errno) || errno == ECONNABORTED;
    struct connection *place = connections, *end = connections + MOST_CONNECTIONS;
    while (place < end && place->state != FREE) place++;

    if (fd >= 0 && is_own_user(fd) && place < end) {
        *place = (struct connection){READING, fd, .heard_at = clock_now()};
    } else if (fd >= 0) {
        refuse(fd, is_own_user(fd) ? "it has too many connections" : "it belongs to another user");
        close(fd);
    }
    pthread_mutex_unlock(&mutex);
    return healthy;
}

static void release(struct connection *connection)
{
    close(connection->fd);
    connection->state = FREE;
}

// Reads at most one request, so that no client keeps the others waiting. False ends the connection.
static bool read_request(struct connection *connection, bool *news)
{
    enum verdict verdict = REQUEST_PARTIAL;
    while (verdict == REQUEST_PARTIAL) {
        ssize_t count = recv(connection->fd, &connection->kind, 1, MSG_PEEK);
        if (count <= 0) return count < 0 && is_passing(errno);
        verdict = request_add(&connection->request, connection->kind);
        if (verdict != REQUEST_FOR_RUBY && recv(connection->fd, &connection->kind, 1, 0) != 1)
            return false;
    }
    connection->heard_at = clock_now();
    if (verdict == REQUEST_NATIVE_STACKS) return hooks->send_threads(connection->fd);
    if (verdict == REQUEST_BAD) {
        refuse(connection->fd, "it was sent something other than a request");
        return false;
    }
    pthread_mutex_lock(&mutex);
    connection->state = FOR_RUBY;
    pthread_mutex_unlock(&mutex);
    return *news = true;
}

// One that waits for Ruby is watched only for its end, so that a long stall fills no places. Ruby
// may take it meanwhile, and the number may go to another file: that is then merely looked at.
static bool list_connections(struct pollfd *polled)
{
    bool any = false;
    pthread_mutex_lock(&mutex);
    for (int index = 0; index < MOST_CONNECTIONS; index++) {
        const struct connection *each = &connections[index];
        polled[index] = (struct pollfd){each->state == FREE ? -1 : each->fd,
                                        each->state == READING ? POLLIN : 0};
        any |= each->state != FREE;
    }
    pthread_mutex_unlock(&mutex);
    return any;
}

static void attend(struct connection *connection, const struct pollfd *polled, bool *news)
{
    bool over = polled->revents != 0;
    if (polled->events)
        over = polled->revents ? !read_request(connection, news)
                               : clock_now() - connection->heard_at > LONGEST_SILENCE;
    if (!over) return;

    pthread_mutex_lock(&mutex);
    if (connection->state != FREE) release(connection);
    pthread_mutex_unlock(&mutex);
}

// A program that closes every descriptor may have opened a socket of its own under this number.
static bool still_listening(void)
{
    struct stat status;
    return fstat(listening, &status) == 0 && status.st_ino == listening_inode;
}

static void *serve(void *unused)
{
    struct pollfd polled[MOST_CONNECTIONS + 1], *door = &polled[MOST_CONNECTIONS];
    for (bool waking = false, healthy = true;;) {
        bool idle = !list_connections(polled) && healthy;
        *door = (struct pollfd){healthy ? listening : -1, POLLIN};
        if (poll(polled, MOST_CONNECTIONS + 1, waking ? SOON : idle ? -1 : LATER) < 0)
            nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
        if (!still_listening()) return NULL;

        bool news = false;
        for (int index = 0; index < MOST_CONNECTIONS; index++)
            attend(&connections[index], &polled[index], &news);
        healthy = !door->revents || admit();
        waking = hooks->wake(news) || news;
    }
}

int server_take(uint8_t *kind)
{
    int fd = -1;
    pthread_mutex_lock(&mutex);
    for (int index = 0; index < MOST_CONNECTIONS && fd < 0; index++) {
        if (connections[index].state != FOR_RUBY) continue;
        connections[index].state = FREE;
        *kind = connections[index].kind;
        fd = connections[index].fd;
    }
    pthread_mutex_unlock(&mutex);
    return fd;
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

// Closing a copy leaves the parent's socket as it is.
static void in_forked_child(void)
{
    for (int index = 0; index < MOST_CONNECTIONS; index++)
        if (connections[index].state != FREE) release(&connections[index]);
    if (still_listening()) close(listening);
    listening = -1;
    unlock();
}

bool server_start(int socket, const struct server_hooks *given)
{
    if (!hooks) pthread_atfork(lock, unlock, in_forked_child);
    hooks = given;

    struct stat status;
    if (fstat(socket, &status) != 0 || fcntl(socket, F_SETFL, O_NONBLOCK) != 0) return false;
    listening_inode = status.st_ino;
    listening = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (listening < 0) return false;
    if (os_start_thread(serve)) return true;

    close(listening);
    listening = -1;
    errno = EAGAIN;
    return false;
}
