// A library that lives in the C++ unwinder and in malloc.
#include <stdexcept>

extern "C" void plugin_run()
{
    for (int turn = 0; turn < 200; turn++) {
        try {
            throw std::runtime_error("thrown");
        } catch (const std::exception &) {
        }
    }
}
