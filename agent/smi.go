package agent

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"regexp"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/text"
)

// MaxAnswerBytes bounds what nvidia-smi prints. Eight GPUs take about 350 KB.
const MaxAnswerBytes = 4 << 20

const (
	kindGPU = api.KindGPU
	maxGPUs = 64
)

// Answer is what came of `nvidia-smi -q -x`.
type Answer struct {
	// Hung is true if it passed its deadline.
	Hung bool
	// Trouble says why it gave no list of GPUs, or is empty.
	Trouble string

	driver string
	gpus   []gpuState
	// complaints are the lines about one GPU that it prints outside the XML.
	complaints []string
}

// gpuState holds the elements that the checks read. Any may be absent, N/A, or the words of an error.
type gpuState struct {
	BusID  string `xml:"id,attr"`
	Model  string `xml:"product_name"`
	UUID   string `xml:"uuid"`
	Serial string `xml:"serial"`
	VBIOS  string `xml:"vbios_version"`
	Lanes  string `xml:"pci>pci_gpu_link_info>link_widths>current_link_width"`
	// Temperature and Memory are read only for the error that a broken GPU gives in their place.
	Temperature string `xml:"temperature>gpu_temp"`
	Memory      string `xml:"fb_memory_usage>used"`

	Architecture   string `xml:"product_architecture"`
	MIG            string `xml:"mig_mode>current_mig"`
	Virtualization string `xml:"gpu_virtualization_mode>virtualization_mode"`
	Persistence    string `xml:"persistence_mode"`
	Minor          string `xml:"minor_number"`

	Recovery      string `xml:"gpu_recovery_action"`
	ResetRequired string `xml:"gpu_reset_status>reset_required"`
	DrainAndReset string `xml:"gpu_reset_status>drain_and_reset_recommended"`

	RemapPending   string   `xml:"remapped_rows>remapped_row_pending"`
	RemapFailure   string   `xml:"remapped_rows>remapped_row_failure"`
	RetirePending  string   `xml:"retired_pages>pending_retirement"`
	ChannelRepair  string   `xml:"ecc_errors>channel_repair_pending"`
	TPCRepair      string   `xml:"ecc_errors>tpc_repair_pending"`
	Unrepairable   string   `xml:"ecc_errors>unrepairable_memory"`
	SRAMPastLimit  string   `xml:"ecc_errors>aggregate>sram_threshold_exceeded"`
	VolatileErrors elements `xml:"ecc_errors>volatile"`

	// Drivers before 535 call the reasons for a lower clock by another name.
	ClockReasons    elements `xml:"clocks_event_reasons"`
	ThrottleReasons elements `xml:"clocks_throttle_reasons"`

	FabricSummary   string `xml:"fabric>health>summary"`
	FabricBandwidth string `xml:"fabric>health>bandwidth"`
	RouteUnhealthy  string `xml:"fabric>health>route_unhealthy"`

	device api.Device
}

type elements struct {
	All []struct {
		XMLName xml.Name
		Value   string `xml:",chardata"`
	} `xml:",any"`
}

var (
	// A process is named by its owner, who must not be able to speak for a GPU.
	processName = regexp.MustCompile(`(?s)<process_name>.*?</process_name>`)
	complaint   = regexp.MustCompile(`(?m)^(Unable to determine the device handle for GPU|WARNING: infoROM is corrupted).{0,200}`)
)

// ParseAnswer reads what nvidia-smi printed on both streams. Its exit code says no more than that.
func ParseAnswer(output []byte) Answer {
	var answer Answer
	output = processName.ReplaceAll(output, nil)
	if bytes.Contains(output, []byte("Unable to determine")) || bytes.Contains(output, []byte("WARNING: ")) {
		answer.complaints = complaint.FindAllString(string(output), maxGPUs)
	}
	var log struct {
		XMLName xml.Name   `xml:"nvidia_smi_log"`
		Driver  string     `xml:"driver_version"`
		GPUs    []gpuState `xml:"gpu"`
	}
	switch err := xml.Unmarshal(output, &log); {
	case bytes.HasPrefix(bytes.TrimSpace(output), []byte("No devices were found")):
	case err != nil && !bytes.Contains(output, []byte("<nvidia_smi_log")):
		answer.Trouble = "it says: " + cmp.Or(text.Clean(string(text.First(output, 1000)), 160), "nothing")
	case err != nil:
		answer.Trouble = "its XML can't be read: " + err.Error()
	default:
		answer.driver = text.Clean(log.Driver, 32)
		for _, gpu := range text.First(log.GPUs, maxGPUs) {
			if device, _ := devices.Read(api.Device{Kind: kindGPU, Address: gpu.BusID, UUID: stated(gpu.UUID), Serial: stated(gpu.Serial)}); device != nil && device.Address != "" {
				gpu.device = *device
				answer.gpus = append(answer.gpus, gpu)
			}
		}
	}
	return answer
}

func stated(value string) string { return when(value != "N/A" && value != "0", "%s", value) }

// The checks of nvidia-smi.
const (
	checkState  check = "nvidia-smi"
	checkListed check = "listed GPUs"
	checkLanes  check = "PCIe lanes"
)

// SeeAnswer takes one run of nvidia-smi.
func (a *Agent) SeeAnswer(answer Answer, now time.Time) {
	a.judgeHang(answer, now)
	if !answer.Hung {
		a.judgeComplaints(answer, now)
	}
	if why := cmp.Or(when(answer.Hung, "it doesn't answer in time"), answer.Trouble); why != "" {
		a.Skip(SMI, why)
		a.interrupt(checkState, checkListed, checkLanes)
		return
	}
	a.Skip(SMI, "")
	a.judgeListed(answer, now)
	for _, gpu := range answer.gpus {
		if a.judgeLost(gpu, now) {
			continue
		}
		a.judgeRecovery(gpu, now)
		a.judgeMemory(gpu, now)
		a.judgeFabric(gpu, now)
		a.judgeLanes(gpu, answer.gpus, now)
	}
	a.judgeSlowdown(answer.gpus, now)
}

// verdict begins one on the GPU's state.
func (g gpuState) verdict(fault, evidence string) verdict {
	return verdict{topic: topic{checkState, fault, g.device.Address}, device: &g.device, evidence: evidence}
}

// judgeFlags gives a verdict if any of the elements says Yes or No.
func (a *Agent) judgeFlags(gpu gpuState, fault string, now time.Time, flags ...flag) {
	told, evidence := false, ""
	for _, f := range flags {
		told = told || f.value == "Yes" || f.value == "No"
		evidence = cmp.Or(evidence, when(f.value == "Yes", "nvidia-smi: %s", f.meaning))
	}
	if told {
		a.judge(gpu.verdict(fault, evidence), now)
	}
}

type flag struct{ value, meaning string }
