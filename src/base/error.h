/* SPDX-License-Identifier: BSD-3-Clause */
/* The calling thread's last error message. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#define ERROR_BYTES 1024
#define ERROR_TEXT_BYTES 64

/* Sets the message, and leaves errno alone. The arguments may include the last message. */
void set_error(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Sets the message, where the cause is known, and gives `code`: a negative errno. */
#define refuse(code, ...) (set_error(__VA_ARGS__), (code))

#define no_memory() refuse(-ENOMEM, "out of memory; free some and try again")

/* strerror() that is safe in threads, for either sign. The text lasts to the end of the block. */
#define error_text(code) error_text_in((char[ERROR_TEXT_BYTES]){ 0 }, (code))
const char *error_text_in(char buffer[ERROR_TEXT_BYTES], int code);

#endif
