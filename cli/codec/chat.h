/* `encode --chat`. */
#ifndef TKM_CLI_CODEC_CHAT_H
#define TKM_CLI_CODEC_CHAT_H

#include "flags/chat.h"

extern const cli_flag_group cli_encode_chat_flags;

/* The name of a flag that was given and needs --chat; NULL if there is none. */
const char *cli_stray_chat_flag(const cli_args *args);

/* Returns the exit status. */
int cli_encode_conversations(const cli_args *args);

#endif
