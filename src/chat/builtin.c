/* DeepSeek V3.2 and V4 come with a Python encoder in place of a template. These templates write the
 * same text, for the roles system, user, assistant and tool. */
#include "chat/chat.h"

#define SETTINGS                                                                                   \
    "{%- set thinks = enable_thinking | default(thinking | default(false)) %}"                     \
    "{%- set last = namespace(question=-1) %}"                                                     \
    "{%- macro invoke(function) %}"                                                                \
    "{{- '<｜DSML｜invoke name=\"' + function.name + '\">\\n' }}"                                \
    "{%- for key, value in function.arguments.items() %}"                                          \
    "{{- ('' if loop.first else '\\n') + '<｜DSML｜parameter name=\"' + key + '\" string=\"' }}" \
    "{{- 'true\">' + value if value is string else 'false\">' + value | tojson }}"                 \
    "{{- '</｜DSML｜parameter>' }}"                                                              \
    "{%- endfor %}"                                                                                \
    "{{- '\\n</｜DSML｜invoke>\\n' }}"                                                           \
    "{%- endmacro %}"

static const char *const deepseek_v4[] = {
    SETTINGS,
    "{%- macro offer() %}{{ '\\n\\n' }}## Tools\n\n"
    "You have access to a set of tools to help answer the user's question. You can invoke tools by "
    "writing a \"<｜DSML｜tool_calls>\" block like the following:\n\n"
    "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"$TOOL_NAME\">\n"
    "<｜DSML｜parameter name=\"$PARAMETER_NAME\" string=\"true|false\">$PARAMETER_VALUE"
    "</｜DSML｜parameter>\n...\n</｜DSML｜invoke>\n"
    "<｜DSML｜invoke name=\"$TOOL_NAME2\">\n...\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>\n\n"
    "String parameters should be specified as is and set `string=\"true\"`. For all other types "
    "(numbers, booleans, arrays, objects), pass the value in JSON format and set "
    "`string=\"false\"`.\n\n"
    "If thinking_mode is enabled (triggered by <think>), you MUST output your complete reasoning "
    "inside <think>...</think> BEFORE any tool calls or final response.\n\n"
    "Otherwise, output directly after </think> with tool calls or final response.\n\n"
    "### Available Tool Schemas\n\n"
    "{% for tool in tools %}{{ tool.function | tojson }}\n{% endfor %}{{ '\\n' }}"
    "You MUST strictly follow the above defined tool name and parameter schemas to invoke tool "
    "calls.\n{% endmacro %}",
    "{%- if thinks and reasoning_effort | default('low') != 'low' %}"
    "{{- raise_exception('this template has only the low reasoning effort') }}{% endif %}"
    "{%- set asking = ('user', 'tool') %}"
    "{%- for message in messages %}"
    "{%- if message.role in asking %}{% set last.question = loop.index0 %}{% endif %}"
    "{%- endfor %}"
    "{{- '<｜begin▁of▁sentence｜>' }}"
    "{%- if tools and messages[0].role != 'system' %}{{ offer() }}{% endif %}",
    "{%- for message in messages %}"
    "{%- set is_asked = not loop.first and loop.previtem.role in asking %}"
    "{%- if message.role == 'system' %}"
    "{{- message.content + (offer() if tools and loop.first else '') }}"
    "{%- elif message.role in asking %}"
    "{{- '\\n\\n' if is_asked else '<｜User｜>' }}"
    "{%- if message.role == 'user' %}{{ message.content }}"
    "{%- else %}{{ '<tool_result>' + message.content + '</tool_result>' }}{% endif %}"
    "{%- elif message.role == 'assistant' %}"
    "{%- set reasons = thinks and (tools or loop.index0 > last.question) %}"
    "{%- if is_asked %}{{ '<｜Assistant｜>' + ('<think>' if reasons else '</think>') }}{% endif %}"
    "{%- if reasons %}{{ message.reasoning_content | default('') + '</think>' }}{% endif %}"
    "{{- message.content }}"
    "{%- if message.tool_calls %}{{ '\\n\\n<｜DSML｜tool_calls>\\n' }}"
    "{%- for call in message.tool_calls %}{{ invoke(call.function) }}{% endfor %}"
    "{{- '</｜DSML｜tool_calls>' }}{% endif %}"
    "{{- '<｜end▁of▁sentence｜>' }}"
    "{%- endif %}{% endfor %}"
    "{%- if add_generation_prompt and messages[-1].role in asking %}"
    "{{- '<｜Assistant｜>' + ('<think>' if thinks else '</think>') }}{% endif %}",
    NULL};

static const char *const deepseek_v3_2[] = {
    SETTINGS,
    "{%- macro offer() %}{{ '\\n\\n' }}## Tools\n\n"
    "You have access to a set of tools you can use to answer the user's question.\n"
    "You can invoke functions by writing a \"<｜DSML｜function_calls>\" block like the following "
    "as "
    "part of your reply to the user:\n"
    "<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"$FUNCTION_NAME\">\n"
    "<｜DSML｜parameter name=\"$PARAMETER_NAME\" string=\"true|false\">$PARAMETER_VALUE"
    "</｜DSML｜parameter>\n...\n</｜DSML｜invoke>\n"
    "<｜DSML｜invoke "
    "name=\"$FUNCTION_NAME2\">\n...\n</｜DSML｜invoke>\n</｜DSML｜function_calls>\n\n"
    "String and scalar parameters should be specified as is without any escaping or quotes, while "
    "lists and objects should use JSON format. The \"string\" attribute should be set to \"true\" "
    "for string type parameters and \"false\" for other types (numbers, booleans, arrays, "
    "objects).\n\n"
    "If the thinking_mode is enabled, then after function results you should strongly consider "
    "outputting a thinking block. Here is an example:\n\n"
    "<｜DSML｜function_calls>\n...\n</｜DSML｜function_calls>\n\n"
    "<function_results>\n...\n</function_results>\n\n"
    "<think>...thinking about results</think>\n\n"
    "Here are the functions available in JSONSchema format:\n<functions>\n"
    "{% for tool in tools %}{{ tool.function | tojson }}\n{% endfor %}</functions>\n{% endmacro %}",
    "{%- for message in messages %}"
    "{%- if message.role == 'user' %}{% set last.question = loop.index0 %}{% endif %}"
    "{%- endfor %}"
    "{%- set lead = {'user': '<｜Assistant｜>', 'tool': '\\n\\n'} %}"
    "{{- '<｜begin▁of▁sentence｜>' }}"
    "{%- if tools and messages[0].role != 'system' %}{{ offer() }}{% endif %}",
    "{%- for message in messages %}"
    "{%- set before = '' if loop.first else loop.previtem.role %}"
    "{%- if message.role == 'system' %}"
    "{{- message.content + (offer() if tools and loop.first else '') }}"
    "{%- elif message.role == 'user' %}{{ '<｜User｜>' + message.content }}"
    "{%- elif message.role == 'tool' %}"
    "{%- if before != 'tool' %}{{ '\\n\\n<function_results>' }}{% endif %}"
    "{{- '\\n<result>' + message.content + '</result>' }}"
    "{%- if loop.last or loop.nextitem.role != 'tool' %}{{ '\\n</function_results>' }}{% endif %}"
    "{%- elif message.role == 'assistant' %}"
    "{%- set reasons = thinks and loop.index0 > last.question %}"
    "{%- if before in lead %}{{ lead[before] + ('<think>' if reasons else '</think>') }}{% endif %}"
    "{%- if reasons %}{{ message.reasoning_content | default('') + '</think>' }}{% endif %}"
    "{{- message.content }}"
    "{%- if message.tool_calls %}{{ '\\n\\n<｜DSML｜function_calls>\\n' }}"
    "{%- for call in message.tool_calls %}{{ invoke(call.function) }}{% endfor %}"
    "{{- '</｜DSML｜function_calls>' }}{% endif %}"
    "{{- '<｜end▁of▁sentence｜>' }}"
    "{%- endif %}{% endfor %}"
    "{%- if add_generation_prompt and messages[-1].role in lead %}"
    "{{- lead[messages[-1].role] + ('<think>' if thinks else '</think>') }}{% endif %}",
    NULL};

static const chat_builtin builtins[] = {{"deepseek-v3.2", deepseek_v3_2},
                                        {"deepseek-v4", deepseek_v4}};

const chat_builtin tkm_chat_plain_text = {
    "plain text", CHAT_WORDS("{% for message in messages %}{% if message.role == 'assistant' %}"
                             "{% generation %}{{ message.content + eos_token }}{% endgeneration %}"
                             "{% else %}{{ message.content }}{% endif %}{% endfor %}")};

static bool has_token(const tkm_tokenizer *tokenizer, const char *token) {
    return tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of(token)) != TKM_NO_ID;
}

const chat_builtin *tkm_chat_builtin(const tkm_tokenizer *tokenizer, const char *name) {
    for (size_t i = 0; name && i < TKM_COUNT(builtins); i++)
        if (strcmp(name, builtins[i].name) == 0) return &builtins[i];
    /* Each version added tokens. V4.1, with a token for the system, has another format. */
    if (name || !has_token(tokenizer, "｜DSML｜") || has_token(tokenizer, "<｜System｜>"))
        return NULL;
    return &builtins[has_token(tokenizer, "<｜latest_reminder｜>")];
}
