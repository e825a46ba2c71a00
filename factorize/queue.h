/* A binary heap of choices for the greedy methods, greatest priority first. {0} is empty. */
#ifndef FEWOP_FACTORIZE_QUEUE_H
#define FEWOP_FACTORIZE_QUEUE_H

#include "support/array.h"

typedef struct Choice {
    uint64_t priority;
    uint32_t first;
    uint32_t second;
} Choice;

typedef ARRAY(Choice) Queue;

static inline void queue_push(Arena *arena, Queue *queue, Choice choice) {
    array_reserve(arena, queue, 1);
    uint32_t place = queue->count++;
    for (; place && queue->items[(place - 1) / 2].priority < choice.priority;
         place = (place - 1) / 2) {
        queue->items[place] = queue->items[(place - 1) / 2];
    }
    queue->items[place] = choice;
}

static inline Choice queue_pop(Queue *queue) {
    Choice *items = queue->items;
    Choice top = items[0];
    Choice last = items[--queue->count];
    uint32_t place = 0;
    for (uint32_t child = 1; child < queue->count; child = 2 * place + 1) {
        child += child + 1 < queue->count && items[child + 1].priority > items[child].priority;
        if (items[child].priority <= last.priority) {
            break;
        }
        items[place] = items[child];
        place = child;
    }
    items[place] = last;
    return top;
}

#endif
