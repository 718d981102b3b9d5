package api

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func drainFromProto(m *v1.Drain) maintenance.DrainSpec {
	if m == nil {
		return maintenance.DrainSpec{}
	}
	return maintenance.DrainSpec{
		Skip:                     m.GetSkip(),
		Timeout:                  m.GetTimeout().AsDuration(),
		DeleteEmptyDirData:       m.GetDeleteEmptyDirData(),
		EvictUnmanaged:           m.GetEvictUnmanaged(),
		Groups:                   each(m.GetGroups(), podSelectorFromProto),
		Leave:                    each(m.GetLeave(), podSelectorFromProto),
		WaitFor:                  each(m.GetWaitFor(), podSelectorFromProto),
		WaitTimeout:              m.GetWaitTimeout().AsDuration(),
		IgnoreDoNotDisrupt:       m.GetIgnoreDoNotDisrupt(),
		MaxGracePeriod:           m.GetMaxGracePeriod().AsDuration(),
		SkipTerminatingAfter:     m.GetSkipTerminatingAfter().AsDuration(),
		WaitForVolumes:           m.GetWaitForVolumes().AsDuration(),
		WaitForRoom:              m.GetWaitForRoom(),
		ExcludeFromLoadBalancers: m.GetExcludeFromLoadBalancers(),
		ProtectFromAutoscalers:   m.ProtectFromAutoscalers,
		IgnoreUnbudgeted:         m.GetIgnoreUnbudgeted(),
		ReplaceFirst:             m.GetReplaceFirst(),
		DeleteAfterTimeout:       m.GetDeleteAfterTimeout(),
		KeepCordoned:             m.GetKeepCordoned(),
		DisableSteering:          m.GetDisableSteering(),
	}
}

func drainToProto(s *maintenance.DrainSpec) *v1.Drain {
	return nilIfEmpty(&v1.Drain{
		Skip:                     s.Skip,
		Timeout:                  durationToProto(s.Timeout),
		DeleteEmptyDirData:       s.DeleteEmptyDirData,
		EvictUnmanaged:           s.EvictUnmanaged,
		Groups:                   each(s.Groups, podSelectorToProto),
		Leave:                    each(s.Leave, podSelectorToProto),
		WaitFor:                  each(s.WaitFor, podSelectorToProto),
		WaitTimeout:              durationToProto(s.WaitTimeout),
		IgnoreDoNotDisrupt:       s.IgnoreDoNotDisrupt,
		MaxGracePeriod:           durationToProto(s.MaxGracePeriod),
		SkipTerminatingAfter:     durationToProto(s.SkipTerminatingAfter),
		WaitForVolumes:           durationToProto(s.WaitForVolumes),
		WaitForRoom:              s.WaitForRoom,
		ExcludeFromLoadBalancers: s.ExcludeFromLoadBalancers,
		ProtectFromAutoscalers:   s.ProtectFromAutoscalers,
		IgnoreUnbudgeted:         s.IgnoreUnbudgeted,
		ReplaceFirst:             s.ReplaceFirst,
		DeleteAfterTimeout:       s.DeleteAfterTimeout,
		KeepCordoned:             s.KeepCordoned,
		DisableSteering:          s.DisableSteering,
	})
}

func verifyFromProto(m *v1.Verify) maintenance.VerifySpec {
	return maintenance.VerifySpec{
		Timeout:             m.GetTimeout().AsDuration(),
		MinReady:            m.GetMinReady().AsDuration(),
		KubeletVersion:      m.GetKubeletVersion(),
		KernelVersion:       m.GetKernelVersion(),
		OSImage:             m.GetOsImage(),
		BootIDChanged:       m.GetBootIdChanged(),
		DaemonSetsReady:     m.GetDaemonSetsReady(),
		AllocatableRestored: m.GetAllocatableRestored(),
		NoPressure:          m.GetNoPressure(),
		WorkloadsHealthy:    m.GetWorkloadsHealthy(),
		CredentialChanged:   m.GetCredentialChanged(),
		ReadyOnly:           m.GetReadyOnly(),
	}
}

func verifyToProto(s *maintenance.VerifySpec) *v1.Verify {
	return nilIfEmpty(&v1.Verify{
		Timeout:             durationToProto(s.Timeout),
		MinReady:            durationToProto(s.MinReady),
		KubeletVersion:      s.KubeletVersion,
		KernelVersion:       s.KernelVersion,
		OsImage:             s.OSImage,
		BootIdChanged:       s.BootIDChanged,
		DaemonSetsReady:     s.DaemonSetsReady,
		AllocatableRestored: s.AllocatableRestored,
		NoPressure:          s.NoPressure,
		WorkloadsHealthy:    s.WorkloadsHealthy,
		CredentialChanged:   s.CredentialChanged,
		ReadyOnly:           s.ReadyOnly,
	})
}

func podSelectorFromProto(m *v1.PodSelector) maintenance.PodSelector {
	return maintenance.PodSelector{Namespaces: each(m.GetNamespaces(), strings.TrimSpace), Selector: m.GetSelector()}
}

func podSelectorToProto(s maintenance.PodSelector) *v1.PodSelector {
	return &v1.PodSelector{Namespaces: s.Namespaces, Selector: s.Selector}
}

// nilIfEmpty keeps a score of switches that are all off out of the JSON.
func nilIfEmpty[M proto.Message](message M) (none M) {
	if proto.Size(message) == 0 {
		return none
	}
	return message
}
