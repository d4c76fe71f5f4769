/* The flags that choose a chat template and what it sees. */
#ifndef TKM_CLI_FLAGS_CHAT_H
#define TKM_CLI_FLAGS_CHAT_H

#include "cli.h"
#include "tokenmill/chat.h"

/* --chat-template, --chat-template-name, --chat-var and --chat-date. */
extern const cli_flag_group cli_chat_flags;

/* In the order of tkm_train_on, for a command's own --train-on. */
#define CLI_TRAIN_ON_CHOICES CLI_CHOICES("assistant", "last", "all")

/* Fills `options` from those flags. Release what it then points to, on failure too. */
tkm_status cli_read_chat_options(const cli_args *args, tkm_chat_options *options, tkm_error *error);
void cli_free_chat_options(tkm_chat_options *options);

/* The name of the first of the group's flags that was given; NULL if none was. */
const char *cli_first_given(const cli_args *args, const cli_flag_group *group);

#endif
