#include "src/ranks/exchange.h"

// The grid whose rows are delivered.
static const Layout *grid_of(const Delivery *delivery) {
  const Layout *layout = delivery->from.layout;
  return layout->listing ? layout->listing->grid : layout;
}

static Rows wanted_by(const Delivery *delivery, int rank, int side) {
  const Layout *layout = grid_of(delivery);
  if (delivery->windows) return side ? (Rows){0} : delivery->windows[rank];
  if (delivery->depth == EVERYWHERE)
    return (Rows){0, side ? 0 : layout->split.rows + !layout->periodic[layout->dim - 1]};
  Rows own = layout_rows(layout, rank);
  if (!rows_count(own) || !layout_has_seam(layout, own, side)) return (Rows){0};
  return side ? (Rows){own.end, own.end + delivery->depth} : (Rows){own.first - delivery->depth, own.first};
}

// The bytes of some rows, which are stored `turn` rows lower.
static Parcel parcel_of(Slab slab, Rows rows, int turn) {
  const Layout *layout = slab.layout;
  int axis = layout->dim - 1, size = gen_types[slab.type].size;
  int64_t start = layout_row_start(layout, rows.first - turn + slab.displacement.by[axis]);
  int64_t count = rows_count(rows) * layout->stride[axis];
  if (layout->listing) {
    Rows entries = listing_entries(layout->listing, rows);
    start = layout->origin + entries.first, count = rows_count(entries);
  }
  return (Parcel){.slab = slab, .offset = (uint64_t)(start * size), .size = (size_t)(count * size)};
}

static bool add_parcels(Exchange *exchange, const Delivery *delivery, int peer, bool is_sent) {
  const Layout *layout = grid_of(delivery);
  int owner = is_sent ? layout->split.rank : peer, wanter = is_sent ? peer : layout->split.rank;
  Rows owned = layout_with_ghosts(layout, layout_rows(layout, owner));
  if (delivery->depth == EVERYWHERE && owner == wanter) return true;
  for (int side = 0; side < 2; side++) {
    Rows wanted = wanted_by(delivery, wanter, side), found = {0};
    for (int turn = 0; layout_next_turn(layout, wanted, owned, &turn, &found);) {
      Parcel parcel = is_sent ? parcel_of(delivery->from, found, 0) : parcel_of(delivery->to, found, turn);
      parcel.peer = peer, parcel.is_sent = is_sent;
      if (parcel.size && !LIST_ADD(exchange->parcels, parcel)) return false;
    }
  }
  return true;
}

bool exchange_reserve(Exchange *exchange, size_t size) {
  if (size <= exchange->buffer_size) return true;
  free(exchange->buffer);
  exchange->buffer = calloc(1, size);
  exchange->buffer_size = exchange->buffer ? size : 0;
  return exchange->buffer;
}

static bool plan(Exchange *exchange) {
  exchange->parcels.count = exchange->messages.count = 0;
  for (int n = 0; n < 2 * world_size(); n++)
    for (int d = 0; d < exchange->deliveries.count; d++)
      if (!add_parcels(exchange, &exchange->deliveries.items[d], n / 2, n % 2)) return false;
  exchange->deliveries.count = 0;
  size_t size = 0;
  for (int n = 0; n < exchange->parcels.count; n++) size += exchange->parcels.items[n].size;
  return exchange_reserve(exchange, size);
}

// All that goes to one peer is one message.
static bool address(Exchange *exchange, const Parcel *parcel, char *bytes) {
  Message *last = exchange->messages.count ? &exchange->messages.items[exchange->messages.count - 1] : NULL;
  bool is_new = !last || last->peer != parcel->peer || last->is_sent != parcel->is_sent;
  if (!is_new) last->size += parcel->size;
  return !is_new || LIST_ADD(exchange->messages, (Message){parcel->peer, parcel->is_sent, bytes, parcel->size});
}

bool exchange_begin(Exchange *exchange, Error *error) {
  if (!plan(exchange)) return OUT_OF_MEMORY(error);
  char *bytes = exchange->buffer;
  for (int n = 0; n < exchange->parcels.count; bytes += exchange->parcels.items[n++].size) {
    const Parcel *parcel = &exchange->parcels.items[n];
    Backend *backend = parcel->slab.backend;
    if (parcel->is_sent && !backend->download(backend, parcel->slab.memory, parcel->offset, bytes, parcel->size, error))
      return false;
    if (!address(exchange, parcel, bytes)) return OUT_OF_MEMORY(error);
  }
  for (int n = 0; n < exchange->messages.count; n++) {
    const Message *message = &exchange->messages.items[n];
    if (message->is_sent && message->peer != world_rank()) traffic_count(&exchange->sent, message->size);
  }
  exchange->trade = world_begin_trade(exchange->messages.items, exchange->messages.count);
  return exchange->trade || OUT_OF_MEMORY(error);
}

bool exchange_end(Exchange *exchange, Error *error) {
  world_end_trade(exchange->trade);
  exchange->trade = NULL;
  const char *bytes = exchange->buffer;
  for (int n = 0; n < exchange->parcels.count; bytes += exchange->parcels.items[n++].size) {
    const Parcel *parcel = &exchange->parcels.items[n];
    Backend *backend = parcel->slab.backend;
    if (!parcel->is_sent && !backend->upload(backend, parcel->slab.memory, parcel->offset, bytes, parcel->size, error))
      return false;
  }
  return true;
}

void exchange_free(Exchange *exchange) {
  free(exchange->deliveries.items);
  free(exchange->parcels.items);
  free(exchange->messages.items);
  if (!exchange->trade) free(exchange->buffer); // After a failure, MPI may still be writing there.
}
