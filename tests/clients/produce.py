"""Writes the sample event with Confluent's serializers or the CloudEvents SDK, in every form."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cloudevents.core.bindings.kafka import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent
from confluent_kafka import Producer
from confluent_kafka.schema_registry import (
    SchemaRegistryClient,
    header_schema_id_serializer,
    prefix_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2

SCHEMAS = Path(__file__).parent.parent / "fixtures/events/schemas"
TIME = datetime(2026, 3, 1, 12, tzinfo=UTC)
READINGS = {"temperature": 81.5, "vibration": 7.2, "mode": "auto"}

Message = tuple[bytes, list[tuple[str, bytes]]]


def protobuf_class() -> Any:
    """A nested message that is not the file's first, so that it needs message indexes."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(
        name="plant.proto",
        package="plant",
        syntax="proto3",
        dependency=[timestamp_pb2.DESCRIPTOR.name],
    )
    file.message_type.add(name="Other")
    event = file.message_type.add(name="Station").nested_type.add(name="PumpEvent")
    event.field.add(name="asset", number=1, type=field.TYPE_STRING)
    event.field.add(name="temperature", number=2, type=field.TYPE_DOUBLE)
    event.field.add(name="vibration", number=3, type=field.TYPE_FLOAT)
    event.field.add(name="mode", number=4, type=field.TYPE_STRING)
    event.field.add(
        name="time", number=5, type=field.TYPE_MESSAGE, type_name=".google.protobuf.Timestamp"
    )
    pool = descriptor_pool.Default()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("plant.Station.PumpEvent"))


def confluent(topic: str, url: str) -> Iterator[Message]:
    registry = SchemaRegistryClient({"url": url})
    avro_schema = (SCHEMAS / "pump_event.avsc").read_text()
    json_schema = (SCHEMAS / "pump_event.schema.json").read_text()
    pump_event = protobuf_class()
    event = {"asset": "pump-7", **READINGS}
    for framing in prefix_schema_id_serializer, header_schema_id_serializer:
        conf = {"schema.id.serializer": framing}
        for serialize, value in [
            (AvroSerializer(registry, avro_schema, conf=conf), {**event, "time": TIME}),
            (JSONSerializer(json_schema, registry, conf=conf), {**event, "time": TIME.isoformat()}),
            (ProtobufSerializer(pump_event, registry, conf=conf), pump_event(**event, time=TIME)),
        ]:
            headers: list[tuple[str, bytes]] = []
            yield serialize(value, SerializationContext(topic, MessageField.VALUE, headers)), headers


def cloudevents() -> Iterator[Message]:
    context = {
        "type": "com.example.pump.fault",
        "source": "/plant-a/edge-1",
        "id": "evt-0001",
        "subject": "pump-7",
        "time": TIME,
        "datacontenttype": "application/json",
    }
    for mode in to_binary_event, to_structured_event:
        message = mode(CloudEvent(dict(context), READINGS))
        yield message.value, list(message.headers.items())


def main(brokers: str, topic: str, form: str, registry: str) -> None:
    plain = json.dumps({"asset": "pump-7", "time": TIME.isoformat(), **READINGS}).encode()
    forms: dict[str, Iterator[Message]] = {
        "json": iter([(plain, [])]),
        "confluent": confluent(topic, registry),
        "cloudevents": cloudevents(),
    }
    producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True})
    for value, headers in forms[form]:
        producer.produce(topic, value, headers=headers)
    sys.exit(producer.flush(100))


if __name__ == "__main__":
    main(*sys.argv[1:])
