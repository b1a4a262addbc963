#include "array.h"
#include "table.h"
#include "unit.h"

TEST(table_agrees_with_a_plain_array)
{
    enum { KEYS = 500 };
    struct entry {
        uint64_t key, value;
    };
    TABLE(struct entry) table = {0};
    uint64_t plain[KEYS] = {0}, seed = 1, wrong = 0;
    for (uint64_t step = 1; step < 200000; step++) {
        uint64_t index = unit_random(&seed) % KEYS, key = index << 12;
        struct entry *found = table_find(&table, &key);
        wrong += (found ? found->value : 0) != plain[index];
        plain[index] = found && step % 2 ? 0 : step;
        if (plain[index])
            table_put(&table, &key)->value = step;
        else
            table_remove(&table, found);
    }
    size_t present = 0, visited = 0;
    for (size_t i = 0; i < KEYS; i++) present += plain[i] != 0;
    TABLE_EACH(entry, &table) visited += entry->value == plain[entry->key >> 12];
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT_EQUAL(visited, present);
    CU_ASSERT_EQUAL(table.count, present);
    table_free(&table);
}

TEST(array_keeps_its_items_as_it_grows)
{
    ARRAY(int) array = {0};
    for (int i = 1; i <= 1000; i++) *array_push(&array) = i;
    CU_ASSERT_EQUAL(array_extend(&array, 5000)[4999], 0);
    int sum = 0;
    ARRAY_EACH(item, &array) sum += *item;
    CU_ASSERT_EQUAL(sum, 1000 * 1001 / 2);
    CU_ASSERT_EQUAL(array.count, 6000);
    array_free(&array);
}
