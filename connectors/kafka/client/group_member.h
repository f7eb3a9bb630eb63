/* connectors/kafka/client/group_member.h: a GroupMember on librdkafka. A thread of its own answers
 * the group, so that nothing else that the process does can cost it its place. */
#pragma once

#include "connectors/kafka/client/client.h"

/* Borrows the context and the spec. */
GroupMember *kafka_group_member_new(ClientContext *context, const GroupSpec *spec, Error *err);
