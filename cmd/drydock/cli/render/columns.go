package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// layouts has the columns of each message's table. A column is HEADING=path, or a path alone; of
// paths joined by | the first with a value is shown. Those after + are for -o wide. The path * is
// the first field of whichever nested message is set.
var layouts = map[protoreflect.Name]string{
	"Action": "name RUNS=* timeout " +
		"description + safeWithoutDrain changeTypes PARAMETERS=parameters.name",
	"CalendarEntry": "START=startTime END=endTime kind RESOURCE=resource clusters " +
		"STATE=state|scope title + ticket TYPE=changeType NODES=nodeSelector",
	"Channel": "name next soak gates description + NODES=nodeSelector maxUnavailable",
	"Release": "name version component state STATUS=statusMessage + windows action ticket creator",
	"Exclusion": "name CLUSTERS=clusters|clusterSelector NODES=nodeSelector " +
		"START=startTime END=endTime REPEATS=rrule scope title + ZONE=timeZone EXCEPT=exceptDates NEXT=nextTimes",
	"Feed": "name CLUSTERS=clusters|clusterSelector kinds title + creator CREATED=createTime",
	"Node": "name state ready zone owner since message + task KUBELET=kubeletVersion KERNEL=kernelVersion" +
		" OS-IMAGE=osImage MAINTAINED=lastMaintenanceTime",
	"Policy": "name CLUSTERS=clusters|clusterSelector NODES=nodeSelector HOURS=hours.cron|hours.rrule " +
		"FOR=hours.duration maxUnavailable APPROVAL=requireApproval title" +
		" + ZONE=hours.timeZone maxZones maxClusters minInterval gates",
	"Recommendation": "severity subject message fix + reason",
	"Schedule": "name RULE=cron|rrule ZONE=timeZone duration paused NEXT=nextTimes TITLE=title|window.title" +
		" + CLUSTERS=window.clusters|window.clusterSelector ACTION=window.action STATUS=statusMessage",
	"Namespace": "namespace delay blocking toMove workloads clusters",
	"Workload":  "name pods WINDOWS=moves.window STATES=moves.state + mistakes",
	"Set":       "name UPDATED=updateTime MEMBERS=members.name",
	"Slot":      "START=startTime END=endTime PERMITTED-UNTIL=closeTime",
	"Delivery": "name state EVENT=event.type attempts " +
		"LAST=attemptTime result + SUBJECT=event.subject NEXT=retryTime",
	"Subscription": "name TO=webhook.url|serviceNow.url|jira.url filter disabled description",
	"Token":        "name role CLUSTERS=clusterSelector EXPIRES=expireTime description + creator CREATED=createTime",
	"Cluster": "name reachable version channel paused labels " +
		"STATUS=statusMessage + displayName fromFile missingPermissions",
	"Event": "time type subject actor message + name ticket",
	"Gate": "name CHECKS=prometheus.query|alertmanager.url|webhook.url|serviceNow.url " +
		"openFor description + interval",
	"Task": "name state PODS=podsMoved attempt step run FINISH=endTime|forecast WAITING=blockers.reason " +
		"message + kind holdsNode action outputs START=startTime|forecast.startTime END=endTime",
	"Window": "name state DONE=progress CLUSTERS=clusters|clusterSelector " +
		"START=startTime FINISH=finishTime|forecast WAITING=blockers.reason title" +
		" + END=endTime NODES=nodes|nodeSelector|allNodes TYPE=changeType action ticket creator",
}

const (
	widestCell     = 48
	defaultColumns = 6
)

var uncut = []string{"NAME", "RESOURCE", "SUBJECT", "MESSAGE"}

type column struct {
	heading string
	paths   []string
}

// Columns are those of one table.
type Columns struct {
	columns []column
	wide    bool
	zone    *time.Location
}

// ColumnsOf returns a message's columns. One with no layout gets its first plain fields.
func ColumnsOf(message protoreflect.MessageDescriptor, wide bool) Columns {
	layout := strings.Fields(layouts[protoreflect.Name(strings.TrimPrefix(string(message.FullName()), "drydock.v1."))])
	if len(layout) == 0 {
		for _, field := range schema.Fields(message) {
			if !schema.Nested(field) && field.Name() != "etag" && field.Name() != "secret" &&
				field.Name() != "warnings" && !schema.InputOnly(field) {
				if layout = append(layout, field.JSONName()); len(layout) == defaultColumns {
					layout = append(layout, "+")
				}
			}
		}
	}
	table := Columns{wide: wide, zone: time.Local}
	for _, word := range layout {
		heading, paths, named := strings.Cut(word, "=")
		if !named {
			heading, paths = strings.ToUpper(Words(word, "-")), word
		}
		if word != "+" {
			table.columns = append(table.columns, column{heading, strings.Split(paths, "|")})
		} else if !wide {
			break
		}
	}
	return table
}

// Headings returns the first row.
func (c Columns) Headings() []string {
	row := make([]string, len(c.columns))
	for i, column := range c.columns {
		row[i] = column.heading
	}
	return row
}

// Row returns a message's cells. Long ones are cut, but never a name, a message, the last one, or in a wide table.
func (c Columns) Row(message proto.Message) []string {
	row := make([]string, len(c.columns))
	for i, column := range c.columns {
		for _, path := range column.paths {
			if row[i] == "" {
				row[i] = c.cell(message, path)
			}
		}
		if !c.wide && i < len(row)-1 && !slices.Contains(uncut, column.heading) {
			row[i] = clip(row[i], widestCell)
		}
	}
	return row
}

func (c Columns) cell(message proto.Message, path string) string {
	text := pathText(message.ProtoReflect(), path, c.zone)
	switch {
	case path == "name" && strings.Contains(text, "/"):
		return resource.Short(text)
	case path == "progress" && text != "":
		return fmt.Sprintf("%s/%s", c.cell(message, "progress.succeeded"), c.cell(message, "progress.total"))
	case path == "*":
		for _, field := range schema.Fields(message.ProtoReflect().Descriptor()) {
			if schema.Nested(field) && !field.IsList() && text == "" {
				text = c.cell(message, field.JSONName()+"."+field.Message().Fields().Get(0).JSONName())
			}
		}
		return text
	case path == "forecast":
		expected, _ := message.(interface{ GetForecast() *v1.Forecast })
		return finish(expected.GetForecast(), c.zone)
	case path == "resource":
		return schema.Text(message, "name")
	case path == "nextTimes":
		next, _, _ := strings.Cut(text, ",")
		return next
	case path == "allNodes":
		return map[string]string{"true": "all"}[text]
	default:
		return text
	}
}

// Words splits a camelCase name into lower-case words.
func Words(name, separator string) string {
	var words strings.Builder
	for _, c := range name {
		if 'A' <= c && c <= 'Z' {
			words.WriteString(separator)
		}
		words.WriteRune(c)
	}
	return strings.ToLower(words.String())
}
