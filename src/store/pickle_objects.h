/* What the pickle machine's opcodes mean for the objects that we know. */
#ifndef TKM_STORE_PICKLE_OBJECTS_H
#define TKM_STORE_PICKLE_OBJECTS_H

#include "store/pickle.h"

/* Keeps the reason if it is the first. */
TKM_PRINTF(3)
tkm_value tkm_pickle_refuse(tkm_pickle *pickle, tkm_status status, const char *format, ...);

/* Refuses an object whose class, or rebuilding function, has this name. */
tkm_value tkm_pickle_refuse_class(tkm_pickle *pickle, tkm_bytes module, tkm_bytes name);

tkm_value tkm_pickle_global(tkm_pickle *pickle, tkm_bytes module, tkm_bytes name);

/* These fail only when memory runs out. */
tkm_status tkm_pickle_container(tkm_pickle *pickle, int kind, tkm_value *out, tkm_error *error);
tkm_status tkm_pickle_extend(tkm_pickle *pickle, tkm_container *container, const tkm_value *items,
                             size_t count, tkm_error *error);
tkm_status tkm_pickle_call(tkm_pickle *pickle, tkm_value callable, tkm_value arguments,
                           tkm_value *out, tkm_error *error);
tkm_status tkm_pickle_storage(tkm_pickle *pickle, tkm_value id, tkm_value *out, tkm_error *error);

/* The object once it has been given `state`. */
tkm_value tkm_pickle_build(tkm_pickle *pickle, tkm_value object, tkm_value state);

#endif
